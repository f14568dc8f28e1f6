"""Markup as notebook output. Whatever a reader typed stays text."""

from dataclasses import dataclass
from html import escape
from typing import Any

# The two `ignore` classes keep MathJax from reading a label as a formula.
_CLASSES = "fairrepro tex2jax_ignore mathjax_ignore"
# Each output carries its own style, as JupyterLab has none of the book's and Colab isolates them.
STYLE = """
.fairrepro .lead { font-size: 1.08em; font-weight: inherit; padding-left: 1em;
  border-left: 4px solid #0072b2 }
.fairrepro :is(.caption, .notice, caption, small) { color: inherit; opacity: .78 }
.fairrepro :is(.caption, .notice, caption) { font-size: .88em }
.fairrepro summary { cursor: pointer }
div.fairrepro .scrolls { overflow-x: auto }
div.fairrepro .scrolls table { margin: 0 0 .8em; table-layout: auto; border-collapse: collapse }
div.fairrepro .scrolls caption { caption-side: top; text-align: left }
div.fairrepro .scrolls :is(th, td) { text-align: left; vertical-align: top; padding: .4em .5em }
div.fairrepro .scrolls .number { text-align: right; font-variant-numeric: tabular-nums }
.fairrepro .number small { white-space: nowrap }
.verdict { padding: .1em .55em; border-radius: 1em; white-space: nowrap; color: #222;
  background: #e2e2e2 }
.verdict.for { background: #bfe3f7 }
.verdict.against { background: #f7c6a3 }
.verdict.mixed { background: #f6eeb0 }
.verdict.quoted { background: none; color: inherit; border: 1px dashed #888 }
"""


@dataclass(frozen=True)
class Html:
    """Markup that is already safe. It is no `str`, as Colab shows every string as plain text."""

    text: str = ""

    def __str__(self) -> str:
        return self.text

    def __add__(self, other: "Html") -> "Html":
        return Html(self.text + markup(other))

    def _repr_html_(self) -> str:
        return f'<style>{STYLE}</style><div class="{_CLASSES}">{self}</div>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text("<HTML>")


def markup(content: object) -> str:
    """The content as it goes into a page: escaped, unless it is `Html`."""
    return content.text if isinstance(content, Html) else escape(str(content))


def joined(*parts: object) -> Html:
    return Html("".join(map(markup, parts)))


def paragraph(*sentences: str | Html, kind: str = "reading", name: str = "") -> Html:
    """`kind` is its class, and a link can lead to its `name`."""
    content = " ".join(markup(sentence) for sentence in sentences if sentence)
    return Html(f'<p class="{kind}"{anchor(name)}>{content}</p>')


def anchor(name: str) -> str:
    """The attribute that lets a claim or a lesson link to a figure or table."""
    return f' id="see-{escape(name)}"' if name else ""


def link(text: str, address: str) -> Html:
    return Html(f'<a href="{escape(address)}">{escape(text)}</a>')


def folded(summary: str, content: Html) -> Html:
    """Content that opens on a click."""
    return Html(f"<details><summary>{markup(summary)}</summary>{content}</details>")

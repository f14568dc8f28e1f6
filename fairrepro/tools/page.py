"""A tool's report: one HTML file that needs no other, runs no script, prints, and fits a phone."""

from base64 import b64encode
from importlib.resources import files
from typing import TYPE_CHECKING

from fairrepro.report.html import STYLE, Html, markup, paragraph

if TYPE_CHECKING:
    from fairrepro.report.figures import Picture


def heading(text: str) -> Html:
    """The title of a section of a report."""
    return Html(f"<h2>{markup(text)}</h2>")


def page(title: str, *parts: "Html | Picture") -> bytes:
    """The file's content: the title, and under it the parts in order."""
    style = STYLE + files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    body = "\n".join(part.text if isinstance(part, Html) else _figure(part) for part in parts)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{markup(title)}</title>
<style>{style}</style>
</head>
<body><main><div class="fairrepro">
<h1>{markup(title)}</h1>
{body}
</div></main></body>
</html>
""".encode()


def _figure(picture: "Picture") -> str:
    source = f"data:image/png;base64,{b64encode(picture.png).decode()}"
    image = f'<img src="{source}" alt="{markup(picture.caption)}">'
    return f"<figure>{paragraph(picture.caption, kind='caption')}{image}</figure>"

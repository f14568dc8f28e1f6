"""A chapter's parameters as its notebook declares them, with what each scale makes of them."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

import papermill

from fairrepro.errors import list_some
from fairrepro.io.folders import notebook_path
from fairrepro.run.settings import Settings

_SCALES = ("quick", "book", "paper")
_LONGEST_LIST = 8
_TYPES = {
    "array": "list",
    "boolean": "true or false",
    "integer": "whole number",
    "number": "number",
    "object": "mapping",
    "string": "text",
}
_LIMITS = {
    "minimum": "from {:,}",
    "exclusiveMinimum": "above {:,}",
    "maximum": "up to {:,}",
    "exclusiveMaximum": "below {:,}",
    "minItems": "at least {:,} long",
    "maxItems": "at most {:,} long",
    "maxLength": "at most {:,} characters",
}


def settings_class(chapter: str) -> type[Settings]:
    """The class that the notebook checks its parameters with."""
    text = notebook_path(chapter).read_text(encoding="utf-8")
    [(module, name)] = re.findall(r"from (fairrepro\.\w+\.settings) import (\w+Settings)", text)
    return getattr(import_module(module), name)


def reference_table(chapter: str, *, shared: bool) -> str:
    """A Markdown table of the parameters that every chapter has, or of this chapter's own."""
    resolved = {scale: settings_class(chapter).resolve(scale=scale) for scale in _SCALES}
    lines = ["| Parameter | Meaning, type and limits | Default |", "|---|---|---|"]
    schema = settings_class(chapter).model_json_schema()["properties"]
    for name, declared in papermill.inspect_notebook(notebook_path(chapter)).items():
        if (name in Settings.model_fields) != shared:
            continue
        scales: dict[str, list[str]] = {}
        for scale, settings in resolved.items():
            scales.setdefault(_show(getattr(settings, name)), []).append(scale)
        default = "<br>".join(
            value if len(scales) == 1 else f"*{', '.join(where)}:* {value}"
            for value, where in scales.items()
        )
        meaning = f"{declared['help']}<br><small>{_type(schema[name])}</small>"
        lines.append(f"| `{name}` | {meaning} | {'book' if name == 'scale' else default} |")
    return "\n".join(lines)


def _type(schema: dict[str, Any]) -> str:
    """A JSON schema in words."""
    if "anyOf" in schema:
        options = [option for option in schema["anyOf"] if option.get("type") != "null"]
        return "; or ".join(dict.fromkeys(map(_type, options)))
    if choices := schema.get("enum") or [schema[key] for key in schema.keys() & {"const"}]:
        return ", ".join(f"`{choice}`" for choice in choices)
    limits = [words.format(schema[key]) for key, words in _LIMITS.items() if key in schema]
    kind = "path" if schema.get("format") == "path" else _TYPES[schema.get("type", "object")]
    described = ", ".join([kind, *limits])
    return f"{described}. Each: {_type(schema['items'])}" if schema.get("items") else described


def _show(value: object) -> str:
    if isinstance(value, list):
        return list_some(map(_show, value), _LONGEST_LIST) or "none"
    text = value.name if isinstance(value, Path) else "none" if value is None else str(value)
    return re.sub(r"([*_|$])", r"\\\1", text)

"""A chapter's parameters as its notebook declares them, with what each scale makes of them."""

import re
from importlib import import_module
from pathlib import Path

import papermill

from fairrepro.io.folders import notebook_path
from fairrepro.run.settings import Settings

_SCALES = ("quick", "book", "paper")


def settings_class(chapter: str) -> type[Settings]:
    """The class that the notebook checks its parameters with."""
    text = notebook_path(chapter).read_text(encoding="utf-8")
    [(module, name)] = re.findall(r"from (fairrepro\.\w+\.settings) import (\w+Settings)", text)
    return getattr(import_module(module), name)


def reference_table(chapter: str, *, shared: bool) -> str:
    """A Markdown table of the parameters that every chapter has, or of this chapter's own."""
    resolved = {scale: settings_class(chapter).resolve(scale=scale) for scale in _SCALES}
    lines = ["| Parameter | Meaning | Default |", "|---|---|---|"]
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
        lines.append(
            f"| `{name}` | {declared['help']} | {'book' if name == 'scale' else default} |"
        )
    return "\n".join(lines)


def _show(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_show, value)) or "none"
    text = value.name if isinstance(value, Path) else "none" if value is None else str(value)
    return re.sub(r"([*_|$])", r"\\\1", text)

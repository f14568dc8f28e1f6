"""Showing the package's own code, so that a page can't drift from what ran."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from IPython.display import Markdown, display

from fairrepro.report.html import markup

_LINE_LENGTH = 100


def show_source(*functions: Callable[..., Any], fold: str = "") -> None:
    """Show functions as a listing. With `fold`, it is hidden under that title until clicked."""
    block = f"```python\n{listing(*functions)}```"
    if fold:
        block = f"<details><summary>{markup(fold)}</summary>\n\n{block}\n\n</details>"
    display(Markdown(block))


def listing(*functions: Callable[..., Any]) -> str:
    """The source under the imports that it needs, so that a copy of it runs in any cell."""
    shown = {function.__name__ for function in functions}
    lines: set[str] = set()
    needed: dict[str, set[str]] = {}
    for function in functions:
        for name, value in _globals_of(function).items():
            if inspect.ismodule(value) and name != value.__name__.rpartition(".")[2]:
                lines.add(f"import {value.__name__} as {name}\n")
            elif inspect.ismodule(value) and name == value.__name__:
                lines.add(f"import {name}\n")
            elif name not in shown:
                needed.setdefault(function.__module__, set()).add(name)
    imports = [*sorted(lines), *(_import(module, names) for module, names in needed.items())]
    return "\n\n".join(filter(None, ["".join(imports), *map(inspect.getsource, functions)]))


def _globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    """What the function, with its annotations and decorators, takes from its module."""
    nodes = list(ast.walk(ast.parse(inspect.getsource(function))))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    used = {node.id for node in names} - local
    return {
        name: value for name, value in vars(inspect.getmodule(function)).items() if name in used
    }


def _import(module: str, names: set[str]) -> str:
    listed = ", ".join(sorted(names))
    if len(line := f"from {module} import {listed}\n") <= _LINE_LENGTH:
        return line
    lines = textwrap.indent(textwrap.fill(listed, _LINE_LENGTH - 4), "    ")
    return f"from {module} import (\n{lines}\n)\n"

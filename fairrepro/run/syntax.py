"""A module's definitions, without what can't change a result: comments, types and messages."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import resolve_name
from typing import Any

#: The name of the statements that define nothing, and run whenever their module is imported.
ON_IMPORT = "<on import>"
#: Fields that only annotate, or that some versions of Python lack.
_IDLE_FIELDS = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx"}
#: Options of `@method` that only feed plans and messages.
_IDLE_OPTIONS = {"seconds", "to_save_memory"}


class Module:
    """The top-level statements by the name that they define, and what each import stands for."""

    def __init__(self, source: bytes | str, package: str) -> None:
        self.package = package
        self.imports: dict[str, str] = {}
        statements = defaultdict(list)
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self.imports |= _imported(node, package)
            elif not _is_docstring(node):
                for name in _defined(node):
                    statements[name].append(node)
        self.statements: dict[str, list[ast.stmt]] = dict(statements)


class Outline:
    """Statements as `text` that is the same on every Python, with the dotted `names` they use.

    `imports` holds the full names of what they import for themselves.
    """

    def __init__(self, statements: Sequence[ast.stmt], package: str) -> None:
        self._package = package
        self.names: set[str] = set()
        self.imports: set[str] = set()
        self.text = self._write(list(statements), frozenset())

    def _write(self, node: Any, parameters: frozenset[str]) -> str:
        if isinstance(node, list):
            kept = (self._write(item, parameters) for item in node if not _is_docstring(item))
            return f"[{','.join(kept)}]"
        if not isinstance(node, ast.AST):
            return ascii(node)
        if name := _dotted(node):
            if name.partition(".")[0] not in parameters:
                self.names.add(name)
            return name
        if isinstance(node, ast.Import | ast.ImportFrom):
            self.imports.update(_imported(node, self._package, whole=True).values())

        node, inner = _plain(node), parameters
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            given = node.args.posonlyargs + node.args.args + node.args.kwonlyargs
            inner = parameters | {parameter.arg for parameter in given}
        fields = [
            f"{field}={self._write(value, inner if field == 'body' else parameters)}"
            for field, value in ast.iter_fields(node)
            if field not in _IDLE_FIELDS and value is not None and value != []
        ]
        return f"{type(node).__name__}({','.join(fields)})"


def _plain(node: ast.AST) -> ast.AST:
    """The node, without the parts that can't change a result."""
    match node:
        case ast.Raise(exc=ast.Call(func=error)):
            return ast.Raise(error)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            return ast.Assign([target], value)
        case ast.Call(func=ast.Name(id="method")):
            options = [option for option in node.keywords if option.arg not in _IDLE_OPTIONS]
            return ast.Call(node.func, node.args, options)
        case ast.JoinedStr(values=parts):
            # Some versions leave empty pieces in an f-string.
            return ast.JoinedStr([part for part in parts if getattr(part, "value", None) != ""])
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _defined(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.Assign(targets=[ast.Tuple(elts=parts)]):
            return [part.id if isinstance(part, ast.Name) else ON_IMPORT for part in parts]
    return [ON_IMPORT]


def _imported(
    node: ast.Import | ast.ImportFrom, package: str, *, whole: bool = False
) -> dict[str, str]:
    """The full name behind each name that it binds. `import a.b` binds `a`, unless `whole`."""
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        return {alias.asname or alias.name: f"{module}.{alias.name}" for alias in node.names}
    names = {
        alias: alias.name if alias.asname or whole else alias.name.partition(".")[0]
        for alias in node.names
    }
    return {alias.asname or name: name for alias, name in names.items()}

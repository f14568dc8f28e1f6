"""Which of the package's code lies behind a value, as a digest of each definition that it reaches.

It reads the sources and runs nothing, so a replay can ask without data, weights or time.
"""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import Any

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import value_digest
from fairrepro.run.sources import AT_IMPORT, read_sources
from fairrepro.run.syntax import ON_IMPORT, Module, Outline

#: The digest of each function, class and constant, by `module:name`.
Code = dict[str, str]

#: What only words an error, or declares and keys a measurement.
_OUTSIDE = ("fairrepro.errors:", "fairrepro.run.code:", "fairrepro.run.units:method")
_PRESENTING = re.compile(r"\.(report|run|site|claims|settings)[.:]")


class Package:
    """One version of the sources. A module is parsed when it is first needed."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self.sources = sources
        self._module = cache(self._parse)
        self._definition = cache(self._define)

    def reach(self, names: Iterable[str]) -> Code:
        """These definitions and all that they use. A name that is absent is left out."""
        code: Code = {}
        waiting, seen = set(names), set()
        while waiting:
            seen.add(name := waiting.pop())
            module, _, short = name.partition(":")
            if name.startswith(_OUTSIDE) or module not in self.sources:
                continue
            if short in self._module(module).statements:
                code[name], used = self._definition(module, short)
                waiting |= {*used, f"{module}:{ON_IMPORT}"} - seen
        return dict(sorted(code.items()))

    def uses(self, name: str) -> set[str]:
        """The names that one definition uses itself."""
        module, _, short = name.partition(":")
        return self._definition(module, short)[1]

    def roots(self, value: Any, seen: dict[int, Any]) -> Iterator[str]:
        """The definitions of the functions and classes that a value is made of."""
        if isinstance(value, str | int | float | None) or id(value) in seen:
            return
        seen[id(value)] = value
        owners = [owner for owner in _definitions(value) if self._owns(owner)]
        for owner in owners:
            # What is nested counts as the definition around it, and a bare lambda as its module.
            name = owner.__qualname__.partition(".")[0]
            defined = self._module(owner.__module__).statements
            for each in [name] if name in defined else defined:
                yield f"{owner.__module__}:{each}"
        for part in _parts(value, ours=bool(owners)):
            yield from self.roots(part, seen)

    def resolve(self, dotted: str) -> list[str]:
        """The definitions that a full name stands for: a module's are all of its own."""
        module, rest = dotted, list[str]()
        while module and module not in self.sources:
            module, _, last = module.rpartition(".")
            rest.insert(0, last)
        if not module:
            return [dotted]
        parsed = self._module(module)
        if not rest:
            return [f"{module}:{name}" for name in parsed.statements]
        if rest[0] in parsed.imports and rest[0] not in parsed.statements:
            return self.resolve(".".join([parsed.imports[rest[0]], *rest[1:]]))
        return [f"{module}:{rest[0]}"]

    def has_text_of(self, name: str, other: "Package") -> bool:
        """Whether the other version's definition is here word for word, in whichever module."""
        module, _, short = name.partition(":")
        wanted = other._outline(module, short).text
        return any(
            self._outline(each, short).text == wanted
            for each in self.sources
            if short in self._module(each).statements
        )

    def _outline(self, module: str, name: str) -> Outline:
        parsed = self._module(module)
        return Outline(parsed.statements[name], parsed.package)

    def _owns(self, definition: Any) -> bool:
        """Settings only choose a unit's arguments, even where a loader keeps hold of them."""
        module = definition.__module__
        return module in self.sources and not module.endswith(".settings")

    def _parse(self, name: str) -> Module:
        is_folder = any(other.startswith(f"{name}.") for other in self.sources)
        return Module(self.sources[name], name if is_folder else name.rpartition(".")[0])

    def _define(self, module: str, name: str) -> tuple[str, set[str]]:
        """The digest of one definition, and the names that it uses."""
        parsed, outline = self._module(module), self._outline(module, name)
        known = parsed.statements.keys() | parsed.imports.keys()
        meanings = {
            used: self.resolve(f"{module}.{used}")
            for used in outline.names
            if used.partition(".")[0] in known
        } | {imported: self.resolve(imported) for imported in outline.imports}
        used = {name for names in meanings.values() for name in names}
        return value_digest([outline.text, meanings])[:12], used


RUNNING = Package(AT_IMPORT)


def code_of(*values: Any) -> Code:
    """The running code that these functions, classes and objects can reach."""
    return RUNNING.reach(RUNNING.roots(values, {}))


def code_of_cells(cells: Iterable[str]) -> Code:
    """The running code that a notebook's cells compute with, as against show or judge."""
    notebook = Package({**RUNNING.sources, "notebook": "\n".join(cells).encode()})
    used = {name for own in notebook.resolve("notebook") for name in notebook.uses(own)}
    return RUNNING.reach(name for name in used if not _PRESENTING.search(name))


def code_digest(code: Code) -> str:
    return value_digest(code)[:16]


def describe_code(code: Code) -> dict[str, Any]:
    """For a record's provenance. The definitions let a later version say what has changed."""
    return {"code": code_digest(code), "definitions": code}


def differences(old: Code, new: Code) -> list[str]:
    """What was edited, or failing that added or removed, by its name within the package."""
    edited = [name for name in old if new.get(name, old[name]) != old[name]]
    names = edited or sorted(old.keys() ^ new.keys())
    return list(map(short_name, names))


def short_name(name: str) -> str:
    return name.removeprefix("fairrepro.").replace(":", ".")


def check_running(code: Code) -> None:
    """Refuse to go on if this code was edited after Python loaded it."""
    if (sources := read_sources()) == AT_IMPORT:
        return
    if edited := differences(code, Package(sources).reach(code)):
        raise InputError(
            f"{list_some(edited)} changed on disk after Python loaded the package, so the old "
            "code would run: restart the kernel, or start the command again."
        )


def _definitions(value: Any) -> list[Any]:
    """A function, or a class or object's class with its bases."""
    if inspect.isfunction(value):
        return [value]
    return list((value if isinstance(value, type) else type(value)).__mro__)


def _parts(value: Any, *, ours: bool) -> Iterable[Any]:
    """What a value holds that may be code. Other libraries' objects aren't opened."""
    if isinstance(value, Mapping):
        return value.values()
    if isinstance(value, list | tuple | set | frozenset):
        return value
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    if inspect.isroutine(value) and hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if not ours or isinstance(value, type):
        return []
    if inspect.isfunction(value):
        return [cell.cell_contents for cell in value.__closure__ or ()]
    # What an object has worked out so far depends on what it was asked.
    return [
        part
        for name, part in vars(value).items()
        if not isinstance(getattr(type(value), name, None), cached_property)
    ]

"""A unit of measurement: a method and its arguments, from which its key follows."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, is_dataclass, replace
from importlib import import_module
from typing import Any, Protocol

import pandas as pd

from fairrepro.io.files import value_digest
from fairrepro.run.code import Code, code_digest, code_of

Tables = dict[str, pd.DataFrame]
#: A unit that trains stores its first losses, so that a test can tell if the code has drifted.
KEPT_LOSSES = 10


class Source(Protocol):
    """Data or weights. Only `name` may be used without the files."""

    @property
    def name(self) -> str:
        """What a reader calls it. Never a path."""

    @property
    def identity(self) -> Mapping[str, Any]:
        """Digests of the content, which is fetched and read if need be."""

    @property
    def download_bytes(self) -> int:
        """How much is still to be fetched."""


def _is_source(value: object) -> bool:
    # Asks the class, since asking the object would evaluate the property and read the files.
    return hasattr(type(value), "identity")


@dataclass(frozen=True)
class Method:
    """A function from arguments and a device to tidy tables. Calling it describes a unit."""

    function: Callable[..., Tables]
    revision: int
    seconds: Callable[..., float]
    trains: bool
    to_save_memory: str

    def __call__(self, **arguments: Any) -> "Unit":
        return Unit(self, arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers import a packaged method. By value, its function would drag torch along."""
        if not is_packaged(self.function):
            return Method, tuple(vars(self).values())
        return _import_method, (self.function.__module__, self.function.__name__, self.revision)


def _import_method(module: str, name: str, revision: int) -> Method:
    return replace(getattr(import_module(module), name), revision=revision)


def method(
    *,
    revision: int,
    seconds: Callable[..., float] = lambda **_: 1,
    trains: bool = False,
    to_save_memory: str = "Choose a smaller model, or set device to cpu",
) -> Callable[[Callable[..., Tables]], Method]:
    """Declare a method. Raise `revision` if its results change while its code does not.

    `seconds` estimates a unit's time on two cores from its arguments. Units that `train` get one
    thread each, because the thread count changes the result, and run side by side.
    """
    return lambda function: Method(function, revision, seconds, trains, to_save_memory)


@dataclass(frozen=True)
class Unit:
    """One model, or one method, condition and seed. Its arguments and its code make its key."""

    method: Method
    arguments: Mapping[str, Any]

    @property
    def kind(self) -> str:
        return self.method.function.__name__

    @property
    def sources(self) -> dict[str, Source]:
        return {name: value for name, value in self.arguments.items() if _is_source(value)}

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments as JSON, with sources and functions by name."""
        return {name: _describe(value) for name, value in self.arguments.items()}

    @property
    def inputs(self) -> dict[str, Mapping[str, Any]]:
        """The identity of each source, by its name."""
        return {source.name: source.identity for source in self.sources.values()}

    @property
    def functions(self) -> dict[str, str]:
        """The names of the arguments that are functions."""
        return {name: _describe(value) for name, value in self.arguments.items() if callable(value)}

    @property
    def code(self) -> Code:
        """All that the method can reach, with the functions and classes in its arguments."""
        return code_of(self.method.function, self.arguments)

    @property
    def storable(self) -> bool:
        """False with a reader's own function, whose behaviour no key can capture."""
        functions = [self.method.function, *filter(callable, self.arguments.values())]
        return all(map(is_packaged, functions))

    @property
    def label(self) -> str:
        """A short name for plans and messages."""
        names = [source.name for source in self.sources.values()]
        scalars = [
            f"{name} {value}"
            for name, value in self.arguments.items()
            if type(value) in (str, int, float)
        ]
        return f"{self.kind} ({'; '.join(names + scalars)})"

    @property
    def stem(self) -> str:
        """The part of the file name that is known without reading data or weights."""
        # Pairs keep the order of classes, which decides ties and is lost when keys are sorted.
        settings = {name: _in_order(value) for name, value in self.settings.items()}
        return f"{self.kind}-{value_digest([self.method.revision, settings])[:16]}"

    @property
    def file_name(self) -> str:
        return f"{self.stem}-{value_digest([self.inputs, code_digest(self.code)])[:16]}.zip"


def is_packaged(function: Any) -> bool:
    # A wrapper copies `__module__`, but not the globals of the function that it wraps.
    return getattr(function, "__globals__", {}).get("__name__", "").startswith("fairrepro.")


def _describe(value: Any) -> Any:
    if _is_source(value):
        return value.name
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if callable(value):
        return value.__name__ if is_packaged(value) else "the reader's own function"
    return value


def _in_order(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [[key, _in_order(item)] for key, item in value.items()]
    return value

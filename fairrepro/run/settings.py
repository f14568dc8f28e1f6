"""Checking a notebook's parameters, and filling in what its scale decides."""

import ast
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from fairrepro.errors import InputError, list_some, unknown

Scale = Literal["smoke", "quick", "book", "paper"]


def _existing(path: Path) -> Path:
    # Unlike Path.exists, this doesn't raise on text that is too long to be a file name.
    if not os.path.exists(path.expanduser()):  # noqa: PTH110
        raise ValueError(f"there is no such file or folder as {path.expanduser().absolute()}")
    return path.expanduser().resolve()


def distinct(values: list[Any]) -> list[Any]:
    """Refuse a list that repeats a value, which would count one result twice."""
    if len(set(values)) < len(values):
        raise ValueError("a value is repeated")
    return values


def selected(table: Mapping[str, Any], chosen: Sequence[str], offered: Any) -> list[str]:
    """The chosen names of a notebook's table, then those that a reader added to it.

    `offered` is the `Literal` of the names that a parameter can choose.
    """
    added = [name for name in table if name not in get_args(offered)]
    return [name for name in chosen if name in table] + added


ExistingPath = Annotated[Path, AfterValidator(_existing)]

#: A default, from the values of the parameters that are declared above its own.
Default = Callable[[dict[str, Any]], Any]


def by(parameter: str, otherwise: Any, **cases: Any) -> Default:
    """A default that depends on another parameter. Each case is a value or another `Default`."""

    def choose(values: dict[str, Any]) -> Any:
        case = cases.get(values[parameter], otherwise)
        return case(values) if callable(case) else case

    return choose


def by_scale(book: Any, **others: Any) -> Default:
    """A default for `book` scale, and for any other that doesn't name its own."""
    return by("scale", book, **others)


def default(choose: Default) -> Any:
    """Declare a parameter whose default is chosen so."""
    return Field(default_factory=choose)


class Settings(BaseModel):
    """The parameters that every chapter takes. A chapter adds its own, with values by scale."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    #: Parameters that say how to run, and change no result.
    OPERATIONAL: ClassVar[set[str]] = {
        "output_dir",
        "device",
        "recompute",
        "record",
        "jobs",
        "scheduler",
    }
    #: Parameters that choose a part of the paper's protocol. A contributed run may set only these.
    SELECTING: ClassVar[set[str]] = {"data_dir"}

    scale: Scale = "book"
    data_dir: ExistingPath | None = None
    output_dir: Path | None = None
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    recompute: bool = False
    record: bool = False
    jobs: int | None = Field(None, ge=1, le=1024)
    scheduler: str | None = None

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Read the parameters from a notebook's `globals()`, with any that were added to them.

        `FAIRREPRO_SCALE` chooses the scale if they don't, as Colab and nbval pass no parameters.
        """
        names = [*cls.model_fields, *_assigned_names(namespace.get("In", []))]
        given = {name: namespace[name] for name in names if name in namespace}
        given["scale"] = given.get("scale") or os.environ.get("FAIRREPRO_SCALE")
        return cls.resolve(**given)

    @classmethod
    def resolve(cls, **parameters: Any) -> Self:
        """Check the parameters. Text from a command line is read as the type that is expected."""
        given = {name: cls._read(name, value) for name, value in parameters.items()}
        given = {name: value for name, value in given.items() if value is not None}
        settings = cls(**given)
        settings.check()
        return settings

    def check(self) -> None:
        """Refuse parameters that don't go together. `model_fields_set` names those given."""

    @property
    def own_data(self) -> bool:
        """Whether the run is on the reader's own data, which says nothing about the paper."""
        return False

    @property
    def paths(self) -> dict[str, list[Path]]:
        """The files and folders that the run reads, by parameter."""
        listed = {name: value if isinstance(value, list) else [value] for name, value in self}
        return {
            name: values
            for name, values in listed.items()
            if name != "output_dir" and any(isinstance(value, Path) for value in values)
        }

    def experiment(self) -> dict[str, Any]:
        """The settings that can change a result."""
        return self.model_dump(mode="json", exclude=self.OPERATIONAL)

    @property
    def are_published(self) -> bool:
        """Whether these are the settings behind `results/`."""
        return self.experiment() == type(self).resolve().experiment()

    def check_protocol(self) -> None:
        """Refuse to record anything but a part of the paper's protocol."""
        if self.scale not in ("book", "paper") or self.own_data:
            raise InputError("record needs book or paper scale, and one of the paper's data sets.")
        chosen = {name: getattr(self, name) for name in self.SELECTING & self.model_fields_set}
        usual = type(self).resolve(scale=self.scale, **chosen).experiment()
        if tuned := [name for name, value in self.experiment().items() if value != usual[name]]:
            raise InputError(
                f"record needs the default settings for {list_some(tuned)}. "
                f"You can choose {', '.join(sorted(self.SELECTING))}."
            )

    @classmethod
    def _read(cls, name: str, value: Any) -> Any:
        if name not in cls.model_fields:
            raise unknown("parameter", name, cls.model_fields)
        if value is None or (isinstance(value, str) and value in ("None", "null")):
            return None
        field = cls.model_fields[name]
        adapter: TypeAdapter[Any] = TypeAdapter(field.rebuild_annotation())
        problems = []
        for reading in _readings(value):
            try:
                # JSON's strict mode takes text for a path, but never True or "3" for a number.
                return adapter.validate_json(json.dumps(reading, default=str), strict=True)
            except ValidationError as error:
                problems += error.errors()
        # A broken limit says more than the wrong type of another reading.
        problem = min(problems, key=lambda problem: problem["type"].endswith("_type"))
        reason = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"Parameter {name} can't be {value!r}: {reason[0].lower()}{reason[1:]}.")


def _readings(value: Any) -> Iterator[Any]:
    """The value as given, then what its text may spell, then each of those as a list of one."""
    readings = [value]
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError):
            readings.append(ast.literal_eval(value))
        with suppress(yaml.YAMLError):
            # The base loader goes first, as it keeps labels such as `no` and `007` as text.
            readings += [yaml.load(value, yaml.BaseLoader), yaml.safe_load(value)]
    yield from (reading for reading in readings if reading is not None)
    if not any(isinstance(reading, list) for reading in readings):
        yield from ([reading] for reading in readings)


def _assigned_names(cells: list[str]) -> list[str]:
    """The names that the parameters cell or papermill set. Neither checks them itself."""
    own = [cell for cell in cells if re.search(r"^scheduler\b.*=", cell, re.MULTILINE)]
    injected = [cell for cell in cells if cell.startswith("# Parameters\n")]
    names = []
    for cell in [*own[-1:], *injected]:
        tree = ast.parse(cell)
        statements = [node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign)]
        used = _names([tree], ast.Load)
        # A name that the cell goes on to use is a helper, and no misspelling.
        names += [name for name in _names(statements, ast.Store) if name not in used]
    return names


def _names(trees: Sequence[ast.AST], context: type[ast.expr_context]) -> list[str]:
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name))
    return [node.id for node in nodes if isinstance(node.ctx, context)]

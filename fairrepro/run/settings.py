"""Checking a notebook's parameters, and filling in what its scale decides."""

import ast
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from fairrepro.errors import InputError, unknown

Scale = Literal["smoke", "quick", "book", "paper"]


def _existing(path: Path) -> Path:
    # Unlike Path.exists, this doesn't raise on text that is too long to be a file name.
    if not os.path.exists(path.expanduser()):  # noqa: PTH110
        raise ValueError(f"there is no such file or folder as {path}")
    return path.expanduser().resolve()


def distinct(values: list[Any]) -> list[Any]:
    """Refuse a list that repeats a value, which would count one result twice."""
    if len(set(values)) < len(values):
        raise ValueError("a value is repeated")
    return values


ExistingPath = Annotated[Path, AfterValidator(_existing)]


class Settings(BaseModel):
    """The parameters that every chapter takes. A chapter adds its own, with values by scale."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    #: For each scale, the values that stand in for parameters left at None.
    SCALES: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    #: Parameters that say how to run, and change no result.
    OPERATIONAL: ClassVar[set[str]] = {
        "output_dir",
        "device",
        "recompute",
        "record",
        "jobs",
        "scheduler",
    }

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
        """Read the parameters from a notebook's `globals()`, with any that papermill injected.

        `FAIRREPRO_SCALE` chooses the scale if they don't, as Colab and nbval pass no parameters.
        """
        names = [*cls.model_fields, *_injected_names(namespace.get("In", []))]
        given = {name: namespace[name] for name in names if name in namespace}
        return cls.resolve(
            **given | {"scale": given.get("scale") or os.environ.get("FAIRREPRO_SCALE")}
        )

    @classmethod
    def resolve(cls, **parameters: Any) -> Self:
        """Check the parameters. Text from a command line is read as the type that is expected."""
        given = {name: cls._read(name, value) for name, value in parameters.items()}
        given = {name: value for name, value in given.items() if value is not None}
        return cls(**{**cls.scale_defaults(given), **given})

    @classmethod
    def scale_defaults(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """The values of the parameters that the reader left to the scale."""
        return cls.SCALES.get(given.get("scale", "book"), {})

    def experiment(self) -> dict[str, Any]:
        """The settings that can change a result."""
        return self.model_dump(mode="json", exclude=self.OPERATIONAL)

    @property
    def are_published(self) -> bool:
        """Whether these are the settings behind `results/`."""
        return self.experiment() == type(self).resolve().experiment()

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


def _injected_names(cells: list[str]) -> list[str]:
    """The names that papermill set, which it doesn't check against the notebook's own."""
    injected = [ast.parse(cell) for cell in cells if cell.startswith("# Parameters\n")]
    return [
        node.id
        for tree in injected
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]

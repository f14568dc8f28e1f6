"""The parameters of `notebooks/mitigate.ipynb`, which are also the command's options."""

from typing import Annotated, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field

from fairrepro.errors import InputError, unknown
from fairrepro.io.spelling import normalise
from fairrepro.nets.frozen import DEFAULT_ENCODER, SMOKE_ENCODER
from fairrepro.run.settings import Settings, by_scale, default, distinct

MethodName = Literal["plain", "reweighted", "FSCL+", "LfF", "LfF+BE"]


class MitigateSettings(Settings):
    """The notebook's parameters cell says what each one does."""

    OPERATIONAL: ClassVar[set[str]] = Settings.OPERATIONAL | {"title"}
    SELECTING: ClassVar[set[str]] = set()

    truth: str | None = None
    groups: Annotated[list[str], Field(max_length=4), AfterValidator(distinct)] = Field([])
    image_column: str = "file"
    encoder: Annotated[str, Field(min_length=1)] = default(
        by_scale(DEFAULT_ENCODER, smoke=SMOKE_ENCODER)
    )
    architecture: str = "resnet50"
    method: MethodName | None = None
    seed: int = Field(0, ge=0, lt=2**31)
    title: str | None = None

    @property
    def own_data(self) -> bool:
        return self.data_dir is not None

    @property
    def methods(self) -> list[str]:
        """The generated images of `smoke` scale have groups, and try every method."""
        if self.scale == "smoke" and not self.own_data:
            return list(get_args(MethodName))
        return ["plain", *(["reweighted", "FSCL+"] if self.groups else ["LfF", "LfF+BE"])]

    @property
    def keeps_models(self) -> bool:
        """The book's record leaves them out, to stay small."""
        return not self.are_published

    def check(self) -> None:
        if not self.own_data and (self.truth or self.groups):
            raise InputError("truth and groups name columns of your own images. Set data_dir.")
        if self.truth and normalise(self.truth) in map(normalise, self.groups):
            raise InputError(f"{self.truth} can't be both the class and a group.")
        if self.method and self.method not in self.methods:
            kind = "method with groups" if self.groups else "method without groups"
            raise unknown(kind, self.method, self.methods)

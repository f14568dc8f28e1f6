"""From a model's name, or a reader's checkpoint, to a network that is loaded only when needed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from fairrepro.errors import unknown
from fairrepro.ieat import networks
from fairrepro.ieat.checkpoints import ZOO, restore
from fairrepro.ieat.networks import Network
from fairrepro.io.downloads import Remote
from fairrepro.io.files import file_digest, value_digest
from fairrepro.io.folders import cache_dir
from fairrepro.io.spelling import normalise
from fairrepro.nets import hub
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.weights import Branch, weights_digest

#: torchvision's first ResNet-50, which is the paper's.
_SUPERVISED = "resnet50.tv_in1k"
_USUAL_BYTES = {"resnet50": 102_000_000, "small": 88_000_000, "base": 346_000_000}


@dataclass(frozen=True)
class Model:
    name: str
    load: Callable[[], Network]
    pending: Callable[[], int] = int
    #: Files besides the weights that decide what the model does.
    configuration: tuple[Path, ...] = ()

    @property
    def download_bytes(self) -> int:
        return self.pending()

    @cached_property
    def identity(self) -> dict[str, str]:
        network = self.load()
        identity = {"weights": weights_digest(network.module), **network.design}
        return identity | {path.name: file_digest(path) for path in self.configuration}


def named(name: str, architecture: str = "resnet50") -> Model:
    """A model of the paper's, `pixels`, `LIBRARY:NAME`, or `untrained-SEED` of `architecture`."""
    library, _, rest = name.partition(":")
    if normalise(name) == "supervised":
        return replace(named(f"timm:{_SUPERVISED}"), name="supervised")
    if library == "timm":
        return Model(rest, partial(networks.from_timm, rest), _pending(f"timm/{rest}"))
    if library == "transformers":
        return Model(rest, partial(networks.from_transformers, rest), _pending(rest))
    if library == "open_clip":
        checkpoint = Checkpoint.parse(rest)
        load = partial(networks.from_open_clip, checkpoint)
        # A lambda would count all of this function, and so every library's loader, as its code.
        return Model(checkpoint.name, load, partial(getattr, checkpoint, "download_bytes"))
    if normalise(name) == "pixels":
        return Model("pixels", networks.raw_pixels)
    if seed := re.fullmatch(r"untrained[- ](\d{1,9})", normalise(name)):
        kind = "" if architecture == "resnet50" else f" {architecture}"
        return Model(
            f"untrained{kind} {seed[1]}", partial(networks.blank, architecture, int(seed[1]))
        )
    for known, remote in ZOO.items():
        if normalise(known) == normalise(name.replace("-", " ")):
            return _from_address(known, remote, "resnet50", None)
    others = [
        "supervised",
        "untrained-1",
        "pixels",
        "timm:NAME",
        "open_clip:NAME",
        "transformers:NAME",
    ]
    raise unknown("model", name, [*ZOO, *others])


def own(checkpoint: Path | str, architecture: str, branch: Branch | None) -> Model:
    """A reader's transformers folder, checkpoint file, or the address of one."""
    name = f"your {architecture}"
    if isinstance(checkpoint, str):
        return _from_address(
            name, Remote(checkpoint, 400_000_000, exact=False), architecture, branch
        )
    if checkpoint.is_dir():
        load = partial(networks.from_transformers, str(checkpoint))
        return Model(
            "your model", load, configuration=tuple(sorted(checkpoint.glob("*config.json")))
        )
    return Model(name, partial(restore, architecture, checkpoint, branch))


def _pending(repository: str) -> Callable[[], int]:
    guess = next((size for word, size in _USUAL_BYTES.items() if word in repository), 400_000_000)
    return partial(hub.pending_bytes, repository, guess)


def _from_address(name: str, remote: Remote, architecture: str, branch: Branch | None) -> Model:
    # Two zoo files share a name, so each address has a folder of its own.
    folder = cache_dir() / "weights" / value_digest(remote.url)[:12]
    return Model(
        name,
        lambda: restore(architecture, remote.fetch(folder), branch),
        lambda: 0 if remote.path_in(folder).exists() else remote.size,
    )

"""Naming a CLIP checkpoint, and finding its weights, activation and preprocessing."""

import json
import logging
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import open_clip
import torch
from huggingface_hub import hf_hub_download
from open_clip.pretrained import download_pretrained
from open_clip.transform import PreprocessCfg
from safetensors.torch import save_file

from fairrepro.errors import InputError, unknown
from fairrepro.io.files import atomic_write, file_digest
from fairrepro.io.folders import cache_dir
from fairrepro.io.seals import is_damaged, seal
from fairrepro.nets.devices import seeded
from fairrepro.nets.hub import is_cached
from fairrepro.nets.open_clip.finetuned import folder_settings, load_finetuned, weight_files_at
from fairrepro.nets.weights import refuse_adapter_folder, require_finite

#: A two-layer CLIP for `smoke` scale and the tests. Its tags name the seed of its random weights.
TINY = "tiny-clip"
_TINY_TAGS = ["untrained-0", "untrained-1"]
_HUB = "hf-hub:"
_PREPROCESSING = ("mean", "std", "interpolation", "resize_mode")

open_clip.add_model_config(Path(__file__).with_name(f"{TINY}.json"))
# Weights are loaded here and not by open_clip, so its warning that there are none is untrue.
for _logger in (logging.getLogger(), logging.getLogger("open_clip.factory")):
    _logger.addFilter(lambda entry: "initialized randomly" not in entry.getMessage())


@dataclass(frozen=True)
class Checkpoint:
    """An architecture and its weights. The name is known without any download."""

    architecture: str
    tag: str
    #: The reader's weights, which replace those of `tag`.
    finetuned: Path | None = None
    wrong_activation: bool = False

    @classmethod
    def parse(cls, name: str) -> "Checkpoint":
        """Read `ARCHITECTURE/TAG` as open_clip lists them, or `hf-hub:OWNER/NAME`."""
        if name.startswith(_HUB):
            return cls(name, "")
        architecture, _, tag = name.partition("/")
        if architecture not in open_clip.list_models():
            raise unknown("CLIP architecture", architecture, open_clip.list_models())
        tags = open_clip.list_pretrained_tags_by_model(architecture)
        tags = _TINY_TAGS if architecture == TINY else tags
        if tag not in tags:
            raise unknown("checkpoint", name, [f"{architecture}/{known}" for known in tags])
        # The weights decide the activation, whichever form of the name was given.
        return cls(architecture.removesuffix("-quickgelu"), tag)

    def with_weights(self, path: Path) -> "Checkpoint":
        """This model fine-tuned: a state dict in a file, or a transformers folder."""
        refuse_adapter_folder(path)
        return replace(self, finetuned=path)

    def with_wrong_activation(self) -> "Checkpoint":
        """The same weights with GELU and QuickGELU swapped, as a careless load gives."""
        return replace(self, wrong_activation=True)

    @property
    def name(self) -> str:
        name = f"{self.architecture}/{self.tag}" if self.tag else self.architecture
        return (
            name
            + ", fine-tuned" * bool(self.finetuned)
            + ", wrong activation" * self.wrong_activation
        )

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture,
            "quick_gelu": self.quick_gelu,
            "weights": "+".join(map(file_digest, self.weight_files)),
            "preprocessing": self.preprocessing,
        }

    @cached_property
    def config(self) -> dict[str, Any]:
        """open_clip's description of the network."""
        return dict(self._release.get("model_cfg") or open_clip.get_model_config(self.architecture))

    @property
    def quick_gelu(self) -> bool:
        """Whether to run QuickGELU. open_clip only warns when a name and its weights disagree."""
        trained_with = bool(self._release.get("quick_gelu") or self.config.get("quick_gelu"))
        return self._overrides.get("quick_gelu", trained_with) != self.wrong_activation

    @property
    def preprocessing(self) -> dict[str, Any]:
        """The checkpoint's own normalisation and resizing."""
        merged = asdict(PreprocessCfg()) | self._release | self._overrides
        return {key: merged[key] for key in _PREPROCESSING}

    @property
    def has_causal_text_tower(self) -> bool:
        """Whether it has CLIP's left-to-right text transformer, which CoOp needs."""
        text = self.config.get("text_cfg", {})
        usual = {"context_length", "vocab_size", "width", "heads", "layers", "mlp_ratio"}
        return bool(text) and set(text) <= usual

    @cached_property
    def weight_files(self) -> list[Path]:
        if self.finetuned:
            return weight_files_at(self.finetuned)
        if self.architecture == TINY:
            return [self._write_tiny_weights()]
        try:
            return [Path(download_pretrained(self._release))]
        except OSError as error:
            raise InputError(f"Can't download the weights of {self.name}: {error}") from None

    @property
    def download_bytes(self) -> int:
        if self.finetuned or self.architecture == TINY:
            return 0
        repository = self._release.get("hf_hub", "").rpartition("/")[0]
        if repository and is_cached(repository, "open_clip_"):
            return 0
        return 4 * sum(weight.numel() for weight in self._skeleton().parameters())

    @cached_property
    def operations_per_image(self) -> float:
        """Roughly, for estimates of time: two for each weight and patch."""
        vision = self.config["vision_cfg"]
        patches = (vision.get("image_size", 224) / (vision.get("patch_size") or 16)) ** 2
        return float(2 * patches * sum(w.numel() for w in self._skeleton().visual.parameters()))

    def create(self, device: str = "cpu") -> tuple[Any, Any]:
        """The network, with random weights, and its evaluation transform."""
        network, _, transform = open_clip.create_model_and_transforms(
            self.architecture,
            load_weights=False,
            pretrained_text=False,
            device=device,
            quick_gelu=self.quick_gelu,
            **{f"image_{key}": value for key, value in self.preprocessing.items()},
        )
        return network, transform

    def load(self) -> tuple[Any, Any]:
        """The network with every one of its weights, and its evaluation transform."""
        files = self.weight_files
        network, transform = self.create()
        if self.finetuned:
            load_finetuned(network, files, f"{self.finetuned} (as {self.architecture})")
        else:
            # open_clip knows the older layouts of the files that it lists.
            open_clip.load_checkpoint(network, str(files[0]), strict=True, weights_only=True)
            require_finite(network, self.name)
        return network, transform

    def _skeleton(self) -> Any:
        with torch.device("meta"):
            return self.create("meta")[0]

    @cached_property
    def _release(self) -> dict[str, Any]:
        """What the publisher says of the weights."""
        if not self.architecture.startswith(_HUB):
            return dict(open_clip.get_pretrained_cfg(self.architecture, self.tag))
        repository = self.architecture.removeprefix(_HUB)
        try:
            path = Path(hf_hub_download(repository, "open_clip_config.json"))
        except (OSError, ValueError) as error:
            raise InputError(f"Can't find the checkpoint {self.name}: {error}") from None
        stored = json.loads(path.read_bytes())
        return {**stored, **stored.get("preprocess_cfg", {}), "hf_hub": f"{repository}/"}

    @cached_property
    def _overrides(self) -> dict[str, Any]:
        return folder_settings(self.finetuned, self.config) if self.finetuned else {}

    def _write_tiny_weights(self) -> Path:
        path = cache_dir() / "generated" / f"{TINY}-{self.tag}.safetensors"
        if not path.exists() or is_damaged(path):
            with seeded(_TINY_TAGS.index(self.tag)), atomic_write(path) as scratch:
                save_file(self.create()[0].state_dict(), scratch)
            seal(path)
        return path

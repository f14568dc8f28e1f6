"""The loader of weights: it runs no code from a file, and fills a network whole or not at all."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors.torch import load_file
from torch import nn

from fairrepro.errors import InputError, list_some

StateDict = dict[str, torch.Tensor]
#: `student` is the network that was trained, and `teacher` the copy that guides or follows it.
#: `auto` is the teacher where the file calls one so, as DINO's authors evaluate that.
Branch = Literal["teacher", "student", "auto"]
#: What training puts on top of a backbone.
HEADS = re.compile(r"fc|head|classifier|neck|project|predictor|prototypes|decoder|mask_token")
_TEACHER = re.compile(r"teacher|encoder_k|momentum|target|(^|[._])ema", re.IGNORECASE)
_LORA = re.compile(r"(^|[._])lora([._]|$)", re.IGNORECASE)
_MERGE_ADAPTER = (
    "Merge it into its base with PEFT's merge_and_unload(), save the result to a new folder with "
    "save_pretrained(), and give that."
)
#: What training scripts store beside the weights, as each version of Python and NumPy names it.
_BESIDE_THE_WEIGHTS = [
    "argparse.Namespace",
    "builtins.bytes",
    "numpy.dtype",
    "numpy.ndarray",
    *(
        f"numpy.{core}.multiarray.{builder}"
        for core in ("core", "_core")
        for builder in ("scalar", "_reconstruct")
    ),
    *(
        f"{module}.{kind}Path"
        for module in ("pathlib", "pathlib._local")
        for kind in ("Posix", "Windows", "PurePosix", "PureWindows")
    ),
]


class _Skipped:
    """Stands in for a value that isn't a weight, so that its own class never sees the file."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def read_checkpoint(path: Path) -> Mapping[Any, Any]:
    """A safetensors or PyTorch file's tensors, numbers and text, nested as they were saved."""
    try:
        if path.suffix == ".safetensors":
            stored = load_file(path)
        else:
            with torch.serialization.safe_globals([(_Skipped, n) for n in _BESIDE_THE_WEIGHTS]):
                stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # The two libraries raise many kinds for a file that isn't theirs.
        raise InputError(
            f"Can't read {path} as plain weights ({type(error).__name__}). It is damaged, or holds "
            "Python objects, which are never loaded. Save model.state_dict() instead."
        ) from None
    if not isinstance(stored, Mapping):
        raise InputError(f"{path} holds no state dict. Save model.state_dict() instead.")
    return stored


def tensors_in(stored: Mapping[Any, Any], prefix: str = "") -> StateDict:
    """Every tensor, with nested keys joined by dots."""
    tensors = {}
    for key, value in stored.items():
        if isinstance(value, torch.Tensor):
            tensors[f"{prefix}{key}"] = value
        elif isinstance(value, Mapping):
            tensors |= tensors_in(value, f"{prefix}{key}.")
    return tensors


def read_tensors(path: Path) -> StateDict:
    return tensors_in(read_checkpoint(path))


def load_weights(
    network: nn.Module,
    tensors: StateDict,
    source: str,
    *,
    spare: re.Pattern[str] | None = None,
    branch: Branch | None = None,
) -> None:
    """Fill `network` from under whichever prefix its keys lie. `source` names them in errors.

    Other keys under that prefix are an error, unless `spare` matches their start. Of several
    copies, `branch` chooses. Without one, the trained copy comes before a teacher or an average.
    """
    refuse_adapter_keys(tensors, source)
    expected = network.state_dict()
    copies = _find_copies(tensors, expected)
    if not copies:
        raise InputError(
            f"{source} has no weights of this architecture, such as {next(iter(expected))}. "
            f"Its keys are {list_some(tensors, 3) or 'not tensors'}. Is the architecture right?"
        )
    first, *others = prefixes = _on_branch(list(copies), branch, source)
    # One network may be saved under two names, as OpenSelfSup's `backbone` is.
    if not all(_same(copies[first], copies[other], expected) for other in others):
        raise InputError(
            f"{source} has different networks under {list_some(map(repr, prefixes))}. "
            "Save the state dict of the one that you mean on its own."
        )
    # Older files lack this counter, which only training reads.
    weights = {key: value for key, value in expected.items() if key.endswith("num_batches_tracked")}
    for key, value in copies[first].items():
        if key in expected or not (spare and spare.match(key)):
            weights[key] = value
    _require_fit(weights, expected, source)
    network.load_state_dict(weights)
    require_finite(network, source)


def _find_copies(tensors: StateDict, expected: StateDict) -> dict[str, StateDict]:
    """Each prefix that the network's keys lie under, with all that lies under it."""
    matches = Counter[str]()
    for key in tensors:
        starts = [0, *(dot.end() for dot in re.finditer(r"\.", key))]
        if prefixes := [key[:start] for start in starts if key[start:] in expected]:
            matches[prefixes[0]] += 1
    # A damaged copy is still a candidate, so that it is reported and not passed over.
    copies: dict[str, StateDict] = {
        prefix: {} for prefix, count in matches.items() if 2 * count > max(matches.values())
    }
    for key, value in tensors.items():
        if owners := [prefix for prefix in copies if key.startswith(prefix)]:
            innermost = max(owners, key=len)
            copies[innermost][key.removeprefix(innermost)] = value
    return copies


def _on_branch(prefixes: list[str], branch: Branch | None, source: str) -> list[str]:
    teachers = [prefix for prefix in prefixes if _TEACHER.search(prefix)]
    students = [prefix for prefix in prefixes if prefix not in teachers]
    chosen = {
        "teacher": teachers,
        "student": students,
        "auto": [prefix for prefix in teachers if "teacher" in prefix] or students or teachers,
        None: students or teachers,
    }[branch]
    if not chosen:
        raise InputError(
            f"{source} has no {branch}. Its networks are under {list_some(map(repr, prefixes))}."
        )
    return chosen


def _same(first: StateDict, second: StateDict, keys: Iterable[str]) -> bool:
    absent = torch.empty(0)
    return all(torch.equal(first.get(key, absent), second.get(key, absent)) for key in keys)


def _require_fit(weights: StateDict, expected: StateDict, source: str) -> None:
    faults = {
        "missing": [key for key in expected if key not in weights],
        "unexpected": [key for key in weights if key not in expected],
        "of another shape": [
            key for key in expected if key in weights and weights[key].shape != expected[key].shape
        ],
    }
    if found := [f"{fault}: {list_some(keys, 3)}" for fault, keys in faults.items() if keys]:
        raise InputError(f"The weights in {source} don't fit. Keys {'; '.join(found)}.")


def require_finite(network: nn.Module, source: str) -> None:
    """Refuse NaN and infinity, which an argmax would turn into confident answers."""
    damaged = [
        key
        for key, value in network.state_dict().items()
        # A finite sum settles it, many times faster than a test of every value.
        if not (value.sum().isfinite() or value.isfinite().all())
    ]
    if damaged:
        raise InputError(
            f"The weights in {source} are not finite: {list_some(damaged, 3)} hold NaN or "
            "infinity. If training diverged, use an earlier checkpoint."
        )


def refuse_adapter_keys(keys: Iterable[str], source: str) -> None:
    """Without its adapter a model is only the base, which must not pass for the tuned one."""
    if adapted := sorted(key for key in keys if _LORA.search(key)):
        raise InputError(f"{source} holds a LoRA adapter ({adapted[0]}). {_MERGE_ADAPTER}")


def refuse_adapter_folder(folder: Path) -> None:
    if (folder / "adapter_config.json").exists():
        raise InputError(
            f"{folder} holds a LoRA or other PEFT adapter (adapter_config.json). {_MERGE_ADAPTER}"
        )


def weights_digest(network: nn.Module) -> str:
    """SHA-256 of a network's values, whichever file or seed they came from."""
    digest = hashlib.sha256()
    for value in network.state_dict().values():
        digest.update(value.cpu().contiguous().numpy().data)
    return digest.hexdigest()

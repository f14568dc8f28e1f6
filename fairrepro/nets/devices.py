"""Choosing, describing and using the hardware."""

import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import torch
from joblib import cpu_count
from threadpoolctl import threadpool_limits
from torch.nn import functional

from fairrepro.errors import InputError


def choose_device(wanted: str, turn: int = 0) -> str:
    """Resolve `auto` to the first of CUDA, Apple's MPS and the CPU that works.

    Any other device that is absent or unusable is an error. Cards are tried from number `turn` on.
    """
    count = torch.cuda.device_count()
    cards = [f"cuda:{(turn + number) % count}" for number in range(count)]
    present = [*cards, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]
    candidates = [device for device in present if wanted in ("auto", device, _kind(device))]
    if not candidates:
        raise InputError(f"There is no device {wanted!r} here. Choose from: {', '.join(present)}.")
    faults: list[str] = []
    for device in candidates:
        if not (fault := _fault(device)):
            if faults:
                _say_once(f"Using {device}. {' '.join(faults)}")
            return device
        faults.append(f"torch {torch.__version__} can't use {device}: {fault}.")
    raise InputError(f"{' '.join(faults)} Set device to cpu, or install a torch that suits it.")


@cache
def _fault(device: str) -> str:
    """Why nothing runs there. A card is counted even if its driver is old or it has no kernels."""
    if device == "cpu":
        return ""
    try:
        pixel = torch.ones(1, 1, 1, 1, device=device)
        functional.conv2d(pixel, pixel).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return ""


@cache
def _say_once(message: str) -> None:
    print(message, flush=True)


def _kind(device: str | torch.device) -> str:
    return str(device).partition(":")[0]


def send(tensor: torch.Tensor, device: str | torch.device) -> torch.Tensor:
    """Copy without waiting where that is safe. On MPS, the source could be freed too early."""
    return tensor.to(device, non_blocking=str(device).startswith("cuda"))


def place(network: torch.nn.Module, device: str) -> torch.nn.Module:
    """Move an image network to the device, in the layout in which convolutions run fastest."""
    return network.to(device, memory_format=_layout(device))  # type: ignore[call-overload]


def laid_out(pixels: torch.Tensor) -> torch.Tensor:
    """A batch of images in the layout that `place` gives a network on their device."""
    return pixels.contiguous(memory_format=_layout(pixels.device))


def _layout(device: str | torch.device) -> torch.memory_format:
    # On MPS, BatchNorm's gradients are wrong with channels last: pytorch/pytorch#175189.
    return torch.contiguous_format if _kind(device) == "mps" else torch.channels_last


def resized(pixels: torch.Tensor, side: int) -> torch.Tensor:
    """Antialiased bilinear resizing. Some versions of torch lack it on MPS, so the CPU does it."""
    source = pixels.cpu() if _kind(pixels.device) == "mps" else pixels
    return functional.interpolate(source, side, mode="bilinear", antialias=True).to(pixels.device)


def prefers_float16(device: str) -> bool:
    """Only CUDA gains from half precision. `FAIRREPRO_FLOAT32` turns it off there too."""
    return _kind(device) == "cuda" and os.environ.get("FAIRREPRO_FLOAT32", "") in ("", "0")


def in_float16(beside: torch.Tensor, *, enabled: bool) -> AbstractContextManager[object]:
    """Compute in float16 on that tensor's device. The free GPUs of Colab have no bfloat16."""
    return torch.autocast(beside.device.type, torch.float16) if enabled else nullcontext()


def describe_hardware(device: str) -> str:
    """The kind of machine, with nothing that identifies it."""
    vectors = torch.backends.cpu.get_cpu_capability()
    host = f"{platform.system()} {platform.machine()} ({vectors}), {cpu_count()} cores"
    if device.startswith("cuda"):
        return f"{torch.cuda.get_device_name(device)} on {host}"
    return f"{device.upper()}, {host}"


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed torch's draws on the CPU and the device, and put the CPU's generator back afterwards."""
    with torch.random.fork_rng(devices=[]):
        (torch.default_generator if device == "cpu" else torch).manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Train on one thread, as sums split over threads round differently on each machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)

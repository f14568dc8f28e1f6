"""Choosing, describing and using the hardware."""

import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from fairrepro.errors import InputError


def choose_device(wanted: str) -> str:
    """Resolve `auto` to CUDA, Apple's MPS or the CPU. A device that isn't there is an error."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = [*gpus, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]
    device = {"auto": present[0], "cuda": "cuda:0"}.get(wanted, wanted)
    if device not in present:
        raise InputError(f"There is no device {wanted!r} here. Choose from: {', '.join(present)}.")
    return device


def send(tensor: torch.Tensor, device: str | torch.device) -> torch.Tensor:
    """Copy without waiting where that is safe. On MPS, the source could be freed too early."""
    return tensor.to(device, non_blocking=str(device).startswith("cuda"))


def place(network: torch.nn.Module, device: str) -> torch.nn.Module:
    """Move an image network to the device, in the layout in which convolutions run fastest."""
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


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

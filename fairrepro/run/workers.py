"""Where training units run: processes on this machine, one a core or GPU, or a Dask cluster."""

import multiprocessing
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from joblib import cpu_count, parallel_config

from fairrepro.errors import InputError
from fairrepro.nets.devices import choose_device

# Each worker holds its own copy of a model, so more than this many must be asked for.
_DEFAULT_MAX_JOBS = 4
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 600


def default_jobs(wanted_device: str) -> int:
    if choose_device(wanted_device) == "cpu":
        return min(cpu_count(), _DEFAULT_MAX_JOBS)
    return max(1, torch.cuda.device_count()) if wanted_device in ("auto", "cuda") else 1


def own_device(wanted: str) -> str:
    """This process's device. Workers are numbered as they start, and take the GPUs in turn."""
    number = re.search(r"\d+$", multiprocessing.current_process().name)
    return choose_device(wanted, turn=int(number[0]) if number else 0)


def spare_page_faults() -> None:
    """Have workers that start from now on reuse freed memory. On Linux, that saves FSCL a fifth."""
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**29))
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25 - 1))


@contextmanager
def cluster(scheduler: str) -> Iterator[None]:
    """Within this, joblib sends its work to the Dask scheduler at that address."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. Install it with: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't reach the scheduler at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"No worker joined {scheduler} in {_WORKER_SECONDS} seconds."
            ) from None
        # Threads of one process would share torch's random numbers.
        if max(client.nthreads().values()) > 1:
            raise InputError(
                "Start the Dask workers with --nthreads 1, or seeds won't fix the results."
            )
        with parallel_config(backend="dask") as config:
            # While a cluster has one worker, joblib would otherwise do the work here.
            config["backend"].effective_n_jobs = lambda n_jobs: max(2, len(client.nthreads()))
            yield

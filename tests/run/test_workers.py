"""Sweeps on a real Dask scheduler with two worker processes, and other places to run."""

import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from distributed import LocalCluster
from joblib import Parallel, delayed

from fairrepro.data.generated import mnist_digits
from fairrepro.debias import measurements, objectives
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.recipes import RECIPES
from fairrepro.errors import InputError
from fairrepro.nets import devices
from fairrepro.records import read_record
from fairrepro.run import workers
from fairrepro.run.measuring import compute_units
from fairrepro.run.runs import Run
from fairrepro.run.settings import Settings
from fairrepro.run.units import method

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture
def units():
    shared = {"name": "LfF", "data": ColoredMnist(mnist_digits()), "percent": 10, "layout": "pair"}
    shared |= {
        "objective": objectives.lff,
        "ensemble": None,
        "pretrained": None,
        "keep_model": False,
    }
    recipe = replace(RECIPES["mnist"], steps=150, evaluations=2, batch_size=32)
    return [measurements.training(**shared, recipe=recipe, seed=seed) for seed in range(6)]


def same_tables(first, second):
    return all(first[name].equals(table) for name, table in second.tables.items())


def test_a_cluster_matches_a_serial_run_even_if_a_worker_is_killed(units, tmp_path):
    serial = dict(compute_units(units, tmp_path / "serial", device="cpu", jobs=1))
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        sweep = compute_units(
            units, tmp_path / "shared", device="cpu", jobs=1, scheduler=cluster.scheduler_address
        )
        first, _ = next(sweep)
        finished = (tmp_path / "shared" / units[first].file_name).read_bytes()
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert sorted([first, *dict(sweep)]) == list(range(6))
    assert (tmp_path / "shared" / units[first].file_name).read_bytes() == finished
    for position, unit in enumerate(units):
        assert same_tables(read_record(tmp_path / "shared" / unit.file_name), serial[position])


def test_a_lone_worker_does_the_work():
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster,
        workers.cluster(cluster.scheduler_address),
    ):
        assert Parallel(-1)([delayed(os.getpid)()]) == [cluster.workers[0].pid]


def test_workers_with_several_threads_and_absent_schedulers_are_refused(monkeypatch):
    with LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", **LOOPBACK
    ) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(InputError, match="--nthreads 1"), workers.cluster(address):
            pass
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="Can't reach the scheduler"), workers.cluster(address):
        pass


def test_two_runs_can_share_a_cache(command, tmp_path):
    def run(out):
        return command(
            tmp_path,
            "run",
            "fscl",
            "--scale",
            "smoke",
            "-p",
            "methods",
            "[SupCon, FSCL+]",
            "--out",
            out,
        )

    with ThreadPoolExecutor() as pool:
        for finished in pool.map(run, "ab"):
            assert finished.returncode == 0, finished.stderr
    assert (tmp_path / "a/fscl/probes.csv").read_text() == (
        tmp_path / "b/fscl/probes.csv"
    ).read_text()
    assert len([read_record(path) for path in (tmp_path / "cache/units/fscl").iterdir()]) == 12
    assert not list(tmp_path.rglob("*.partial"))


def test_workers_take_a_gpu_each_unless_one_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(devices, "_fault", lambda device: "")
    assert (workers.default_jobs("auto"), workers.default_jobs("cuda:1")) == (2, 1)
    taken = []
    for name in ("LokyProcess-3", "LokyProcess-4"):
        monkeypatch.setattr(multiprocessing.current_process(), "name", name)
        taken.append((workers.own_device("auto"), workers.own_device("cuda:0")))
    assert taken == [("cuda:1", "cuda:0"), ("cuda:0", "cuda:0")]


def test_running_out_of_memory_names_the_parameter_to_lower():
    @method(revision=1, to_save_memory="Lower batch_size")
    def greedy(device):
        return torch.empty(2**50)

    with pytest.raises(InputError, match=r"ran out of memory on cpu\. Lower batch_size"):
        Run("chapter", Settings.resolve(scale="smoke", device="cpu")).measure([greedy()])

import argparse
import pathlib
import zipfile

import numpy as np
import pytest
import torch
from torch import nn

from fairrepro.errors import InputError
from fairrepro.nets.weights import load_weights, read_tensors


def network():
    return nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.Linear(3, 2))


def under(prefix, weights):
    return {prefix + key: value for key, value in weights.items()}


@pytest.fixture
def own():
    return network().state_dict()


@pytest.fixture
def other():
    return network().state_dict()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "weights.pt"


def load(path, content):
    torch.save(content, path)
    loaded = network()
    load_weights(loaded, read_tensors(path), path.name)
    return loaded.state_dict()


LAYOUTS = {
    "bare": lambda own, _: own,
    "compiled and parallel": lambda own, _: {"model": under("_orig_mod.module.", own)},
    "beside a head": lambda own, _: {"state_dict": under("net.", own) | {"top.w": torch.ones(1)}},
    "beside its average": lambda own, other: {"ema": other, "model_state_dict": own},
    "around its average": lambda own, other: {"state_dict": own | under("EMA.module.", other)},
    "beside its teacher": lambda own, other: {"teacher": other, "model": own},
    "only an average": lambda own, _: {"state_dict_ema": own},
    "under two names": lambda own, _: {"backbone": own, "online_net": {"0": own}},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_trained_network_is_found_under_any_prefix(path, own, other, layout):
    torch.testing.assert_close(load(path, LAYOUTS[layout](own, other)), own, rtol=0, atol=0)


def test_two_different_networks_are_named_and_neither_is_guessed(path, own, other):
    with pytest.raises(InputError, match=r"different networks under 'last\.', 'best\.'"):
        load(path, {"last": own, "best": other})


def test_a_damaged_network_is_not_replaced_by_its_average(path, own, other):
    del own["2.bias"]
    with pytest.raises(InputError, match=r"missing: 2\.bias"):
        load(path, {"model": own, "ema": other})


@pytest.mark.parametrize(
    ("key", "value"), [("0.weight", np.nan), ("1.running_var", np.inf), ("2.bias", -1e300)]
)
def test_weights_that_are_not_finite_are_named(path, own, key, value):
    own[key] = own[key].double()
    own[key].view(-1)[-1] = value
    with pytest.raises(InputError, match=f"not finite: {key}"):
        load(path, own)


def test_finite_weights_pass_though_their_sum_overflows(path, own):
    own["0.weight"].fill_(3e38)
    torch.testing.assert_close(load(path, own), own)


def test_an_adapter_is_never_dropped_from_its_base(path, own):
    with pytest.raises(InputError, match=r"LoRA adapter.*merge_and_unload"):
        load(path, {"model": own, "extra": {"0.lora_A.weight": torch.ones(1, 2)}})


def rename_in_pickle(path, old, new):
    """The file as a version that names a class otherwise would have written it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new) if name.endswith(".pkl") else content)


@pytest.mark.parametrize("module", ["pathlib", "pathlib._local"])  # Python 3.13 has the second.
@pytest.mark.parametrize("kind", ["PosixPath", "WindowsPath"])
def test_a_path_from_any_python_and_system_is_passed_over(path, own, module, kind):
    folder = pathlib.PurePosixPath("out")
    torch.save({"model": own, "args": argparse.Namespace(folder=folder)}, path)
    written = f"{type(folder).__module__}\nPurePosixPath\n"
    rename_in_pickle(path, written.encode(), f"{module}\n{kind}\n".encode())
    torch.testing.assert_close(read_tensors(path), under("model.", own))


@pytest.mark.parametrize("core", [b"numpy.core", b"numpy._core"])
def test_numpy_values_beside_the_weights_are_passed_over(path, own, core):
    beside = {
        "losses": np.arange(3.0),
        "empty": np.zeros(0, "f2"),
        "best": np.bool_(True),
        "classes": np.array(["cat", None], dtype=object),
        "random": np.random.RandomState(0).get_state(),
        "by class": {np.int32(1): np.str_("a")},
    }
    torch.save({"model": own, **beside}, path)
    written = np.float64(0).__reduce__()[0].__module__.removesuffix(".multiarray")
    rename_in_pickle(path, written.encode(), core)
    torch.testing.assert_close(read_tensors(path), under("model.", own))


def test_an_object_array_is_no_way_to_run_code(path, own, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with pytest.raises(InputError, match="never loaded"):
        load(path, {"model": own, "notes": np.array([Touch()], dtype=object)})
    assert not (tmp_path / "ran").exists()

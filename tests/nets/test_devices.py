from types import SimpleNamespace

import pytest
import torch
from torch import nn
from torchvision.transforms import functional as peer

from fairrepro.debias.batches import shift_and_flip
from fairrepro.errors import InputError
from fairrepro.fscl.networks import Encoder
from fairrepro.fscl.recipes import Recipe
from fairrepro.nets import devices
from fairrepro.nets.devices import choose_device, place, prefers_float16, resized

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def machine(monkeypatch):
    """Pretend to have so many cards, of which the `broken` ones fail as torch's do."""

    def set_up(cards, broken=(), mps=False):
        def ones(*shape, device):
            if device in broken:
                raise RuntimeError(f"{NO_KERNEL}\nFor debugging consider passing...")
            return torch.zeros(shape)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(torch, "ones", ones)

    for remembered in (devices._fault, devices._say_once):
        remembered.cache_clear()
    yield set_up
    devices._fault.cache_clear()


@pytest.mark.parametrize(
    ("cards", "mps", "expected"), [(2, True, "cuda:0"), (0, True, "mps"), (0, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps(machine, capsys, cards, mps, expected):
    machine(cards, mps=mps)
    assert choose_device("auto") == expected
    assert not capsys.readouterr().out


def test_auto_passes_over_a_card_that_torch_cannot_use_and_says_why_once(machine, capsys):
    machine(1, ["cuda:0"])
    assert choose_device("auto") == choose_device("auto") == "cpu"
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("Using cpu.") and line.endswith(f"can't use cuda:0: {NO_KERNEL}.")


@pytest.mark.parametrize("wanted", ["cuda", "cuda:0"])
def test_asking_for_an_unusable_card_is_an_error(machine, wanted):
    machine(1, ["cuda:0"])
    with pytest.raises(InputError, match=f"can't use cuda:0: {NO_KERNEL}. Set device to cpu"):
        choose_device(wanted)


def test_no_worker_takes_an_unusable_card(machine):
    machine(3, ["cuda:1"])
    assert [choose_device("cuda", turn) for turn in range(3)] == ["cuda:0", "cuda:2", "cuda:2"]


@pytest.mark.parametrize("kind", ["cpu", "mps"])
def test_batch_norm_gets_channels_last_except_on_mps(monkeypatch, kind):
    monkeypatch.setattr(devices, "_kind", lambda device: kind)
    encoder = place(Encoder(Recipe(architecture="small", image_size=16)), "cpu")
    pixels = torch.rand(2, 3, 24, 24)
    seen = [shift_and_flip(pixels, True, torch.Generator())]
    for layer in encoder.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    encoder(pixels)
    assert [tensor.is_contiguous() for tensor in seen] == [kind == "mps"] * 6


def test_resizing_for_mps_is_done_on_the_cpu(monkeypatch):
    monkeypatch.setattr(devices, "_kind", lambda device: "mps")
    pixels = torch.rand(2, 3, 24, 24)
    # No operator takes this, so only its copy on the CPU can be resized.
    on_mps = SimpleNamespace(device="cpu", cpu=lambda: pixels)
    torch.testing.assert_close(resized(on_mps, 16), peer.resize(pixels, [16, 16], antialias=True))


def test_only_cuda_prefers_half_precision_and_a_variable_turns_that_off(monkeypatch):
    monkeypatch.delenv("FAIRREPRO_FLOAT32", raising=False)
    assert list(filter(prefers_float16, ["cpu", "mps", "cuda:1"])) == ["cuda:1"]
    monkeypatch.setenv("FAIRREPRO_FLOAT32", "1")
    assert not prefers_float16("cuda:1")

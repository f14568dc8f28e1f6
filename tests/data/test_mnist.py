import gzip
import hashlib

import pytest
from torchvision.datasets import MNIST

from fairrepro.data import generated, mnist
from fairrepro.errors import InputError


@pytest.fixture
def served(server, tmp_path, monkeypatch):
    generated.write_mnist(tmp_path / "source")
    server.files |= {
        f"/{name}.gz": gzip.compress((tmp_path / "source" / name).read_bytes())
        for name in mnist.FILES
    }
    monkeypatch.setattr(MNIST, "mirrors", [f"{server.url}/"])
    monkeypatch.setattr(
        MNIST,
        "resources",
        [(name[1:], hashlib.md5(content).hexdigest()) for name, content in server.files.items()],
    )
    return server.files


def test_a_download_equals_its_source(served, tmp_path):
    assert mnist.Mnist().download_bytes
    assert mnist.Mnist().identity == mnist.Mnist(tmp_path / "source").identity
    assert not mnist.Mnist().download_bytes


def test_a_wrong_download_leaves_nothing(served, cache):
    served[f"/{mnist.FILES[-1]}.gz"] = b"<html>"
    with pytest.raises(InputError, match="by hand"):
        mnist.Mnist().read()
    assert not list(cache.rglob("*.gz"))


def test_a_cut_off_file_is_named(tmp_path):
    generated.write_mnist(tmp_path)
    (tmp_path / mnist.FILES[0]).write_bytes((tmp_path / mnist.FILES[0]).read_bytes()[:999])
    with pytest.raises(InputError, match=f"{mnist.FILES[0]} is not a whole idx file"):
        mnist.Mnist(tmp_path).read()

import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import pytest
from playwright.sync_api import sync_playwright

from fairrepro.data import fairface, generated
from fairrepro.io.folders import REPLAY_ONLY, chapters

REAL_DATA = os.environ.get("FAIRREPRO_DATA")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Every test starts with an empty cache and no standard data set."""
    monkeypatch.setenv("FAIRREPRO_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("FAIRREPRO_DATA", raising=False)
    monkeypatch.delenv("FAIRREPRO_SCALE", raising=False)
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA:
        pytest.skip("FAIRREPRO_DATA is not set")
    return Path(REAL_DATA)


@pytest.fixture
def faces(tmp_path):
    """A folder of generated images in FairFace's layout."""
    for split in fairface.SIZES:
        generated.write_fairface(tmp_path / "faces", split)
    return tmp_path / "faces"


@pytest.fixture
def tiny():
    from fairrepro.nets.open_clip.checkpoints import Checkpoint  # Seconds that most tests skip.

    return Checkpoint.parse("tiny-clip/untrained-0")


@pytest.fixture
def clip(tiny):
    from fairrepro.nets.open_clip.model import Clip

    return Clip(tiny)


@pytest.fixture
def adapter(tmp_path):
    """A LoRA adapter, as PEFT's `save_pretrained` lays it out."""
    import torch
    from safetensors.torch import save_file

    folder = tmp_path / "adapter"
    folder.mkdir()
    (folder / "adapter_config.json").write_text('{"peft_type": "LORA"}')
    layer = "base_model.model.vision_model.encoder.layers.0.self_attn.q_proj"
    save_file({f"{layer}.lora_A.weight": torch.ones(2, 32)}, folder / "adapter_model.safetensors")
    return folder


@pytest.fixture(scope="session")
def command():
    """Run the `fairrepro` command in a folder, with a cache there."""

    def run(folder, *arguments):
        environment = os.environ | {"FAIRREPRO_CACHE": str(folder / "cache")}
        environment["FAIRREPRO_DATA"] = str(folder / "no-data")
        return subprocess.run(
            [Path(sys.executable).with_name("fairrepro"), *map(str, arguments)],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.fixture(scope="session")
def published_runs(tmp_path_factory, command):
    """Every chapter replayed, with no data set and an empty cache."""
    folder = tmp_path_factory.mktemp("published")
    with patch.dict(os.environ, {REPLAY_ONLY: "1"}):
        finished = command(folder, "run", *chapters())
    assert finished.returncode == 0, finished.stderr
    assert not (folder / "cache").exists()
    return folder / "runs"


@pytest.fixture
def tab():
    """A browser tab that can reach only this machine. `tab.refused` lists other requests."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.refused = []

        def refuse(route):
            page.refused.append(route.request.url)
            route.abort()

        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), refuse)
        yield page


@pytest.fixture
def server(monkeypatch):
    """Serves `server.files` on loopback: bytes, an error status, or bytes and a claimed length."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served = httpd.files.get(self.path, 404)
            if isinstance(served, int):
                return self.send_error(served)
            content, length = served if isinstance(served, tuple) else (served, len(served))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(content)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.url = {}, f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield httpd
        httpd.shutdown()

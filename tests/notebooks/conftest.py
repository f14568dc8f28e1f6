"""Live kernels behind JupyterLab, in a real browser."""

import json
import os
import secrets
import subprocess
import sys
import time

import pytest


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The folder that JupyterLab serves, and a function from a file there to its address."""
    folder, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    private = {
        f"JUPYTER{name}_DIR": str(folder / ".state")
        for name in ("_RUNTIME", "_CONFIG", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    private |= {
        "JUPYTER_TOKEN": token,
        "FAIRREPRO_SCALE": "smoke",
        "FAIRREPRO_CACHE": str(folder / "cache"),
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | private, stderr=subprocess.DEVNULL
    ) as server:
        while not (found := list(folder.glob(".state/jpserver-*-open.html"))):
            assert server.poll() is None
            time.sleep(0.1)
        port = json.loads(next(found[0].parent.glob("jpserver-*.json")).read_text())["port"]
        yield folder, lambda name: f"http://127.0.0.1:{port}/doc/tree/{name}?token={token}"
        server.terminate()


@pytest.fixture
def run_all(tab):
    """Run every cell of the notebook at an address, or of the one that is open."""

    def run(address=None):
        if address:
            tab.goto(address)
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        tab.wait_for_function(f"{kernel}?.session?.kernel?.status == 'idle'", timeout=120_000)
        tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

    return run

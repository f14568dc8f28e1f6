"""Run every benchmark, or those named: `python -m benchmarks intervals clip`."""

import os
import subprocess
import sys
import tempfile

from benchmarks.timing import HEADER, peak_speed
from fairrepro.io.folders import dataset_dir
from fairrepro.nets.devices import describe_hardware

GROUPS = [
    "intervals",
    "audit",
    "mitigate",
    "images",
    "clip",
    "debias",
    "fscl",
    "ieat",
    "artemis",
    "interfaces",
]

print(f"{describe_hardware('cpu')}; matrix products peak at {peak_speed() / 1e9:.0f} GFLOP/s.\n")
print(HEADER, flush=True)
for group in sys.argv[1:] or GROUPS:
    # A process and a cache each, so that one group leaves the next neither memory nor results.
    code = f"from benchmarks.{group} import compare\nfor row in compare(): print(row, flush=True)"
    with tempfile.TemporaryDirectory() as cache:
        folders = {"FAIRREPRO_CACHE": cache, "FAIRREPRO_DATA": str(dataset_dir(""))}
        subprocess.run([sys.executable, "-c", code], env=os.environ | folders, check=True)

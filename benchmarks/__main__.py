"""Run every benchmark, or those named: `python -m benchmarks intervals clip`."""

import sys
from importlib import import_module

from fairrepro.devices import describe_hardware

print(describe_hardware("cpu"))
print("| Job | Baseline | Ours | Ratio | Largest difference |\n|---|---|---|---|---|")
for name in sys.argv[1:] or ["intervals", "clip", "debias", "fscl", "ieat"]:
    for comparison in import_module(f"benchmarks.{name}").compare():
        print(comparison, flush=True)

"""The one script that the pages would otherwise load from elsewhere."""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write
from fairrepro.io.folders import cache_dir
from fairrepro.io.seals import is_damaged, seal

_MATHJAX = "mathjax@3.2.2"


def mathjax_script() -> Path:
    script = cache_dir() / "scripts" / _MATHJAX / "tex-svg.js"
    if script.exists() and not is_damaged(script):
        return script
    if not (npm := shutil.which("npm")):
        raise InputError(
            f"An offline book needs npm, to fetch {_MATHJAX}. Or put {script} there by hand."
        )
    with tempfile.TemporaryDirectory() as folder:
        packed = subprocess.run(
            [npm, "pack", _MATHJAX], cwd=folder, capture_output=True, text=True, check=False
        )
        if packed.returncode:
            raise InputError(
                f"Can't fetch {_MATHJAX}. You can put {script} there by hand.\n{packed.stderr}"
            )
        with (
            tarfile.open(next(Path(folder).glob("*.tgz"))) as archive,
            atomic_write(script) as scratch,
        ):
            content = archive.extractfile(f"package/es5/{script.name}")
            assert content is not None
            scratch.write_bytes(content.read())
    seal(script)
    return script

import io
import subprocess
import tarfile
from pathlib import Path

from fairrepro.site import mathjax


def test_mathjax_unpacks_without_the_filter_that_debians_python_lacks(monkeypatch):
    def pack(command, cwd, **_):
        with tarfile.open(Path(cwd, "mathjax.tgz"), "w:gz") as archive:
            entry = tarfile.TarInfo("package/es5/tex-svg.js")
            entry.size = len(b"typeset()")
            archive.addfile(entry, io.BytesIO(b"typeset()"))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(mathjax.shutil, "which", lambda name: name)
    monkeypatch.setattr(mathjax.subprocess, "run", pack)
    monkeypatch.setattr(tarfile.TarFile, "extract", lambda self, member, path="": None)
    assert mathjax.mathjax_script().read_bytes() == b"typeset()"

import subprocess
import sys
import zipfile

import pytest

from fairrepro.io.folders import project_root


def test_the_command_starts_without_torch():
    code = "import sys, fairrepro.cli, fairrepro.site.execution; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["clip"], "Unknown chapter 'clip'"),
        (["clip_fairface", "-p", "sedes", "3"], "'sedes'. Did you mean 'seeds'?"),
        (["clip_fairface", "-p", "seeds", "many"], "seeds can't be 'many'"),
        (["clip_fairface", "--scale", "smoke", "-p", "scale", "quick"], "scale is set twice"),
    ],
)
def test_a_bad_request_is_named_and_replaces_nothing(tmp_path, command, arguments, message):
    earlier = tmp_path / "runs/clip_fairface/clip_fairface.ipynb"
    earlier.parent.mkdir(parents=True)
    earlier.write_text("earlier")
    finished = command(tmp_path, "run", *arguments)
    assert finished.returncode == 1
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr
    assert earlier.read_text() == "earlier"


def test_the_wheel_holds_notebooks_prose_and_records(tmp_path):
    root = project_root()
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=root,
        check=True,
    )
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    code = "from fairrepro.io.folders import project_root; print(project_root(), end='')"
    bundled = tmp_path / subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )
    assert bundled.is_relative_to(tmp_path)
    for pattern in ("_*.yml", "book/*.md", "notebooks/*.ipynb", "results/*/*"):
        assert (
            {path.name for path in bundled.glob(pattern)}
            == {path.name for path in root.glob(pattern)}
            != set()
        )

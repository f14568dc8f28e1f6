import pytest
import yaml

from fairrepro.io.folders import project_root

WORKFLOWS = sorted((project_root() / ".github/workflows").iterdir())


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_torchs_cpu_build_is_installed_before_make_can_fetch_cuda(path):
    for job in yaml.safe_load(path.read_text())["jobs"].values():
        before, make, _ = "\n".join(step.get("run", "") for step in job["steps"]).partition("make ")
        assert not make or "--torch-backend cpu torch torchvision" in before

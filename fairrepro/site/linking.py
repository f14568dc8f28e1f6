"""Writing a repository's address into the Colab buttons and the cells that install the project."""

import re

import nbformat

from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write
from fairrepro.io.folders import notebook_path, notebooks, project_root

_GITHUB = re.compile(r"(?:https://github\.com/|git@github\.com:)([\w.-]+/[\w.-]+?)(?:\.git)?/?")
_COLAB = "https://colab.research.google.com"
#: Until the project knows its address, a link to the manual stands in the button's place.
_BUTTON = re.compile(r"\[(?:Open in Colab|How to set up Colab)\]\(.*?\)")
_MARK = "# Written by `fairrepro link`.\n"


def link(address: str, branch: str) -> str:
    """Point the checkout at its copy on GitHub, and return that copy's address."""
    if not (found := _GITHUB.fullmatch(address)):
        raise InputError(
            f"Colab needs an address like https://github.com/OWNER/NAME, not {address}."
        )
    if not re.fullmatch(r"\w[\w./-]*", branch):
        raise InputError(f"{branch!r} is not a branch's name.")
    if not (project_root() / ".git").exists():
        raise InputError("link changes the notebooks, so it needs a checkout.")
    url = f"https://github.com/{found[1]}"
    for chapter in notebooks():
        notebook = nbformat.read(notebook_path(chapter), as_version=4)
        launch = f"{_COLAB}/github/{found[1]}/blob/{branch}/notebooks/{chapter}.ipynb"
        for cell in notebook.cells:
            cell.source = re.sub(
                r"(?m)^REPOSITORY = .*", f'REPOSITORY = "{url}@{branch}"', cell.source
            )
            cell.source = _BUTTON.sub(f"[Open in Colab]({launch})", cell.source)
        with atomic_write(notebook_path(chapter)) as scratch:
            nbformat.write(notebook, scratch)
    config = project_root() / "_config.yml"
    own = config.read_text(encoding="utf-8").partition(_MARK)[0]
    added = f'repository: {{url: "{url}", branch: "{branch}"}}\n'
    added += f'launch_buttons: {{colab_url: "{_COLAB}"}}\n'
    with atomic_write(config) as scratch:
        scratch.write_text(own + _MARK + added, encoding="utf-8")
    return url

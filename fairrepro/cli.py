"""The `fairrepro` command. Heavy modules are imported by the subcommand that needs them."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from fairrepro.errors import InputError

DATASETS = ["artemis", "fairface", "goemotions", "ieat", "mnist", "utkface"]
_FOLDER = click.Path(file_okay=False, path_type=Path)
_EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="fairrepro")
def main() -> None:
    """Re-run papers on bias in computer vision, and publish the report."""


@main.command()
@click.argument("chapters", metavar="CHAPTER...", nargs=-1, required=True)
@click.option(
    "--scale", type=click.Choice(["smoke", "quick", "book", "paper"]), help="[default: book]"
)
@click.option(
    "--data",
    "data_dir",
    type=click.Path(exists=True, path_type=Path),
    help="The data set's folder, or a table of labelled images.",
)
@click.option("--out", type=_FOLDER, default="runs", show_default=True, help="Holds OUT/CHAPTER/.")
@click.option(
    "-p", "pairs", type=(str, str), multiple=True, metavar="NAME VALUE", help="Set a parameter."
)
@click.option("--recompute", is_flag=True, help="Measure again instead of using stored units.")
@click.option("--record", is_flag=True, help="Write the book's missing units to results/.")
@click.option("--jobs", type=click.IntRange(1), help="Training units to run side by side.")
@click.option("--scheduler", metavar="ADDRESS", help="Send training units to this Dask cluster.")
def run(chapters: tuple[str], out: Path, pairs: tuple[tuple[str, str]], **options: Any) -> None:
    """Execute notebooks, and write each with its tables and verdicts."""
    from fairrepro.site.execution import check_request, run_chapter

    parameters = {name: str(value) for name, value in options.items() if value}
    for name, value in pairs:
        if name == "output_dir":
            raise InputError("Set output_dir with --out.")
        if parameters.setdefault(name, value) != value:
            raise InputError(f"{name} is set twice: to {parameters[name]!r} and to {value!r}.")
    for chapter in chapters:
        check_request(chapter, parameters)
    for chapter in chapters:
        click.echo(f"Wrote {run_chapter(chapter, out, parameters)}")


@main.command()
@click.option("--runs", type=_EXISTING_FOLDER, help="Publish your own runs from this folder.")
@click.option("--out", type=_FOLDER, default="_build", show_default=True, help="Holds OUT/html/.")
@click.option("--offline", is_flag=True, help="Include MathJax, which is fetched once with npm.")
def book(runs: Path | None, out: Path, offline: bool) -> None:
    """Build the book as HTML."""
    from fairrepro.site.publishing import build_book

    click.echo(f"Open {build_book(out, runs, offline=offline) / 'index.html'}")


@main.command()
@click.argument("address")
@click.option("--branch", default="main", show_default=True, help="The branch that Colab opens.")
def link(address: str, branch: str) -> None:
    """Point the Colab buttons at a GitHub repository."""
    from fairrepro.site import linking

    click.echo(f"Commit the changes, and push them to {branch} at {linking.link(address, branch)}")


@main.command()
@click.argument("name", type=click.Choice(DATASETS))
def data(name: str) -> None:
    """Download a data set, or verify the copy that is there."""
    from fairrepro.io.folders import dataset_dir

    click.echo(f"{name} in {dataset_dir(name)}")
    click.echo(import_module(f"fairrepro.data.{name}").prepare(dataset_dir(name)))

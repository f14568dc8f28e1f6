"""The `fairrepro` command. Heavy modules are imported by the subcommand that needs them."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from fairrepro.errors import InputError

DATASETS = ["artemis", "bar", "fairface", "goemotions", "ieat", "mnist", "utkface"]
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
@click.option("--record", is_flag=True, help="Write the book's missing or stale units to results/.")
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


def _limit(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    from fairrepro.tools.audit.findings import read_limit

    try:
        return None if text is None else read_limit(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


@main.command()
@click.argument("images", type=click.Path(path_type=Path))
@click.option("--truth", required=True, metavar="COL", help="The column of true classes.")
@click.option(
    "--prediction", "predictions", multiple=True, metavar="COL", help="A column of predictions."
)
@click.option("--model", "models", multiple=True, metavar="NAME", help="A model to run.")
@click.option(
    "--group", "groups", multiple=True, required=True, metavar="COL", help="A column of groups."
)
@click.option("--max-gap", callback=_limit, metavar="X", help="A limit, such as 0.05 or 5%.")
@click.option("--title", help="The report's title.")
@click.option("--out", type=_FOLDER, default="runs/audit", show_default=True)
@click.option("--split", type=click.Choice(["train", "valid", "test"]), help="Audit only these.")
@click.option(
    "--prompt", "prompts", multiple=True, metavar="TEXT", help="A wording such as 'a {} face'."
)
@click.option("--image-column", default="file", metavar="COL", help="The column of file names.")
@click.option("--allow-unmatched", is_flag=True, help="Unshared class names are other classes.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or mps.")
def audit(
    images: Path, max_gap: float | None, title: str | None, out: Path, **options: Any
) -> None:
    """Report whom a classifier fails.

    IMAGES is a table of labels, or a folder. Repeat --prediction, --model and --group for several.
    Exits with 3 if a gap is shown to exceed --max-gap, and 4 if there are too few images to tell.
    """
    from fairrepro.run.outputs import TOOL_SUMMARY, earlier_run
    from fairrepro.tools import audit as tool

    if not options["predictions"] and not options["models"]:
        raise click.UsageError("Give --prediction or --model.")
    earlier_run(out, TOOL_SUMMARY)
    findings = tool.audit(tool.read_predictions(images, **options), max_gap)
    report = tool.write_report(findings, out, title)
    click.echo("\n\n".join([*tool.headlines(findings), *findings.notes, f"Open {report}"]))
    raise SystemExit(findings.exit_status)


@main.command()
@click.argument("images", type=click.Path(path_type=Path))
@click.option("--truth", metavar="COL", help="The column of classes, if it isn't plain.")
@click.option("--group", "groups", multiple=True, metavar="COL", help="A column of groups.")
@click.option("--encoder", metavar="NAME", help="The frozen encoder.  [default: ViT-B-32/openai]")
@click.option("--architecture", metavar="NAME", help="timm's name, if the encoder is a file.")
@click.option(
    "--method",
    type=click.Choice(["plain", "reweighted", "FSCL+", "LfF", "LfF+BE"], case_sensitive=False),
    help="Save this one, whatever validation says.",
)
@click.option("--title", help="The report's title.")
@click.option("--out", type=_FOLDER, default="runs/mitigate", show_default=True)
@click.option("--seed", type=click.IntRange(0), help="For the splits and training.  [default: 0]")
@click.option("--image-column", metavar="COL", help="The column of file names.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or mps.")
def mitigate(images: Path, out: Path, groups: tuple[str, ...], **options: Any) -> None:
    """Train a classifier that leans less on a shortcut, if the data show one to be better.

    IMAGES is a table of labels, or a folder. Repeat --group to cross several columns.
    """
    from fairrepro.tools.mitigate.command import mitigate, terminal_summary
    from fairrepro.tools.mitigate.settings import MitigateSettings

    if not images.exists():
        raise InputError(f"There is no such file or folder as {images}.")
    settings = MitigateSettings.resolve(
        data_dir=images, output_dir=out, groups=[*groups], **options
    )
    click.echo(f"\n{terminal_summary(mitigate(settings))}\n\nOpen {out / 'report.html'}")


@main.command()
@click.argument("names", metavar="CHAPTER...", nargs=-1, required=True)
@click.option(
    "--same-as",
    "commits",
    multiple=True,
    metavar="COMMIT",
    help="A commit with the recorded code. Otherwise it is looked for in the history.",
)
def vouch(names: tuple[str], commits: tuple[str]) -> None:
    """Keep the records after a refactor, if the old and new code agree at smoke scale."""
    from tempfile import TemporaryDirectory

    from fairrepro.run.vouching import judging
    from fairrepro.run.vouching.history import History
    from fairrepro.site.execution import check_request

    # The one tool whose notebook has a record of its own.
    for chapter in set(names) - {"mitigate"}:
        check_request(chapter, {})
    with TemporaryDirectory() as scratch:
        history = History(commits, Path(scratch))
        refused = [chapter for chapter in names if not judging.vouch(chapter, history)]
    if refused:
        raise InputError(
            "Undo the change, or measure the refused units again with "
            f"`fairrepro run {' '.join(refused)} --record`. Refused evidence needs the run that "
            "contributed it."
        )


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

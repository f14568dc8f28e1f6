"""From the settings to the images that a run learns from."""

from fairrepro.data import bar, generated
from fairrepro.data.own import read_labels
from fairrepro.errors import InputError
from fairrepro.tools.mitigate.settings import MitigateSettings
from fairrepro.tools.mitigate.task import Task


def choose_task(settings: MitigateSettings) -> Task:
    """The reader's images, or else an example: BAR, or at `smoke` scale generated stripes."""
    if settings.data_dir:
        listing = read_labels(
            settings.data_dir,
            settings.truth,
            groups=settings.groups,
            image_column=settings.image_column,
        )
        if listing.target in settings.groups:
            raise InputError(f"{listing.target} can't be both the class and a group.")
        return Task(listing.images(), listing.target, tuple(settings.groups), settings.seed)
    if settings.scale == "smoke":
        listing = read_labels(generated.stripes_table(), "direction", groups=["colour"])
        return Task(listing.images("generated stripes"), "direction", ("colour",), settings.seed)
    return Task(bar.images(), "label", seed=settings.seed)

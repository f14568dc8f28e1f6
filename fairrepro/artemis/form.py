"""The page on which an annotator answers a collection's queries. It needs a running kernel."""

from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from fairrepro.artemis.annotations import NO_IMAGE
from fairrepro.artemis.answers import Answer
from fairrepro.artemis.collection import Collection, Query
from fairrepro.artemis.gallery import CANDIDATES, Painting
from fairrepro.errors import InputError
from fairrepro.io.images import thumbnail
from fairrepro.report.html import paragraph

_LARGE, _SMALL = 1200, 200
_WAITING = (
    "Not saved yet: the kernel isn't answering. "
    "If this stays, copy your text, and run the notebook again."
)


@dataclass(frozen=True)
class _Entry:
    """What is filled in."""

    choice: Painting | None = None
    emotion: str | None = None
    text: str = ""


class CollectionForm(widgets.VBox):
    """A query beside the painting chosen for it, the candidates, the emotions and a text box."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.query: Query | None = None
        self.choice: Painting | None = None
        #: The earlier answer that is showing, by its place in the file.
        self._place: int | None = None
        #: What was filled in and not submitted, on the pages that were left.
        self._drafts: dict[tuple[int | None, Query | None], _Entry] = {}

        self.heading, self.file = _text(), _text()
        self.message = _text("status")
        self.shown, self.chosen = _Large(), _Large()
        self.tiles = [_Tile(number) for number in range(1, CANDIDATES + 1)]
        for position, tile in enumerate(self.tiles):
            tile.button.on_click(partial(self._click_tile, position))
        self.emotion = widgets.ToggleButtons()
        # Sent whole on leaving the box. Sent by the key, its end could arrive after a click.
        self.text = widgets.Textarea(
            placeholder="What in the painting makes you feel this way?",
            rows=2,
            continuous_update=False,
        )
        self.senders = widgets.VBox(layout={"flex": "none"})
        self.back, self.forward = (
            widgets.Button(description=name, layout={"width": "80px", "flex": "none"})
            for name in ("Back", "Forward")
        )
        self.back.on_click(lambda _: self._go(self._neighbouring(-1)))
        self.forward.on_click(lambda _: self._go(self._neighbouring(1)))
        self._grid = widgets.GridBox().add_class("tiles")
        self._pair = widgets.HBox().add_class("pair")
        self._page = widgets.VBox(
            [self._pair, self._grid, self.emotion, widgets.HBox([self.text, self.senders])]
        )
        waiting = _text("waiting")
        waiting.value = str(paragraph(_WAITING, kind="failed"))
        status = widgets.VBox([self.message, waiting, self.file], layout={"flex": "1"})
        style = files(__package__).joinpath("form.css").read_text(encoding="utf-8")
        super().__init__(
            [
                widgets.HTML(f"<style>{style}</style>", layout={"display": "none"}),
                self.heading,
                self._page,
                widgets.HBox([self.back, self.forward, status]),
            ]
        )
        self.add_class("collect")
        self._show(None)

    @property
    def _earlier(self) -> Answer | None:
        return None if self._place is None else self.collection.answers[self._place]

    @property
    def _saved(self) -> _Entry:
        """What the file holds for the page that is showing."""
        if not (answer := self._earlier):
            return _Entry()
        is_first_round = self.query is not None and self.query.is_first_round
        choice = None if is_first_round else self.collection.find(answer.painting)
        return _Entry(choice, answer.emotion or None, answer.text)

    def _neighbouring(self, step: int) -> int | None:
        """The place of the next answer that way whose paintings are here."""
        answers = self.collection.answers
        here = len(answers) if self._place is None else self._place
        places = range(here + step, len(answers) if step > 0 else -1, step)
        return next((n for n in places if self.collection.query_of(answers[n])), None)

    def _go(self, place: int | None) -> None:
        entry = _Entry(self.choice, self.emotion.value, self.text.value)
        left_a_change = self._earlier is not None and entry != self._saved
        if entry != self._saved:
            self._drafts[self._place, self.query] = entry
        self._say("Your change was not submitted. It waits on that page." if left_a_change else "")
        self._show(place)

    def _show(self, place: int | None) -> None:
        self._place = place
        earlier = self._earlier
        self.query = self.collection.query_of(earlier) if earlier else self.collection.current
        self.heading.value = str(paragraph(*self._question(), kind="question"))
        self.file.value = str(paragraph(*self._about_the_file(), kind="file"))
        self.back.disabled = self._neighbouring(-1) is None
        self.forward.disabled = earlier is None
        self._page.layout.display = None if self.query else "none"

        entry = self._drafts.pop((place, self.query), self._saved)
        neighbours = self.query.neighbours if self.query else ()
        self.shown.show(self.query.painting if self.query else None)
        self._pair.children = [self.shown, self.chosen] if neighbours else [self.shown]
        for tile, painting in zip(self.tiles, neighbours, strict=False):
            tile.picture.value = _jpeg(painting.path, _SMALL)
        self._grid.children = self.tiles[: len(neighbours)]
        self._choose(entry.choice)
        self.emotion.options = self.query.emotions if self.query else []
        self.emotion.value, self.text.value = entry.emotion, entry.text
        self._renew_senders()

    def _question(self) -> list[str]:
        answered, total = self.collection.progress
        progress = f"{answered:,} of {total:,} answered."
        if self.query is None:
            return [progress, "That is all. Thank you."]
        if self._place is not None:
            declined = f" It was “{NO_IMAGE}”." if self._saved.emotion is None else ""
            progress = f"Changing answer {self._place + 1:,}.{declined}"
        if self.query.is_first_round:
            return ["First round: how does this painting make you feel?", progress]
        felt, wanted = ("positive", "negative") if self.query.positive else ("negative", "positive")
        return [
            f"The left one's labels are mostly {felt}.",
            f"Which below gives you a {wanted} feeling?",
            progress,
        ]

    def _about_the_file(self) -> list[str]:
        answers = self.collection.answers
        hidden = sum(self.collection.query_of(answer) is None for answer in answers)
        return [
            f"Answers in {self.collection.file.path}: {len(answers):,}.",
            f"Kept, but not shown with these pictures and labels: {hidden:,}." if hidden else "",
        ]

    def _click_tile(self, position: int, _: widgets.Button) -> None:
        if self.query and position < len(self.query.neighbours):
            self._choose(self.query.neighbours[position])
            self._say("")

    def _choose(self, choice: Painting | None) -> None:
        self.choice = choice
        self.chosen.show(choice)
        for tile, painting in zip(
            self.tiles, self.query.neighbours if self.query else (), strict=False
        ):
            tile.button.button_style = "primary" if painting == choice else ""

    def _renew_senders(self) -> None:
        """Each page has buttons of its own, so that a late click can't answer the next one."""
        old = self.senders.children
        senders = [widgets.ToggleButton(description="Submit", button_style="primary")]
        if self.query and not self.query.is_first_round:
            senders.append(widgets.ToggleButton(description=NO_IMAGE))
        for sender in senders:
            sender.add_class("send").observe(self._submit, "value")
        self.senders.children = senders
        for sender in old:
            sender.close()

    def _submit(self, change: Any) -> None:
        if self.query is None or change.owner not in self.senders.children:
            return
        declined, text, place = change.owner.description == NO_IMAGE, self.text.value, self._place
        try:
            if declined:
                self.collection.decline(self.query, text, self._earlier)
            else:
                emotion = self.emotion.value
                self.collection.answer(self.query, self.choice, emotion, text, self._earlier)
        except (InputError, OSError) as error:
            self._say(f"Not saved. {error}", "failed")
            self._renew_senders()
            return
        saved = f"answer {len(self.collection.answers):,}" if place is None else "your change"
        what = f"“{NO_IMAGE}”" if declined else self.emotion.value
        kept = " Your text is kept with it, and Back leads there." if declined and text else ""
        self._say(f"Saved {saved}: {what}.{kept}")
        self._show(None)

    def _say(self, sentence: str, kind: str = "reading") -> None:
        self.message.value = str(paragraph(sentence, kind=kind))


class _Large(widgets.Box):
    """A painting, or words in its place."""

    def __init__(self) -> None:
        self.picture, self.words = widgets.Image(format="jpeg"), _text()
        super().__init__()
        self.add_class("large")

    def show(self, painting: Painting | None) -> None:
        self.picture.value = _jpeg(painting.path, _LARGE) if painting else b""
        words = f"Can't read {painting.path}." if painting else "Click a small one to see it here."
        self.words.value = str(paragraph(words))
        self.children = [self.picture if self.picture.value else self.words]


class _Tile(widgets.Box):
    """A small picture that can be clicked."""

    def __init__(self, number: int) -> None:
        self.picture = widgets.Image(format="jpeg")
        self.button = widgets.Button(description=f"Choose {number}")
        super().__init__([self.picture, self.button])
        self.add_class("tile")


def _text(*classes: str) -> widgets.HTML:
    text = widgets.HTML()
    # MathJax would read a file's name as a formula.
    for name in ("tex2jax_ignore", "mathjax_ignore", *classes):
        text.add_class(name)
    return text


@lru_cache(maxsize=512)
def _jpeg(path: Path, side: int) -> bytes:
    """Empty if the file has gone since the gallery was made, which must not stop the form."""
    try:
        return thumbnail(path, side)
    except InputError:
        return b""

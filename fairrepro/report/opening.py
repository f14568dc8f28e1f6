"""The top of a chapter, which shows findings that are computed further down."""

from typing import TYPE_CHECKING

from IPython.display import display

from fairrepro.report.html import Html, joined, paragraph

if TYPE_CHECKING:
    from fairrepro.report.figures import Picture


class Opening:
    """Holds the place. The last cell repeats the findings, as not every front end can fill it."""

    def __init__(self) -> None:
        self._paragraphs: dict[str, Html] = {}
        #: The one figure that sums the chapter up.
        self.figure: Picture | None = None
        #: For the front page: how much we re-ran, and the one number that matters.
        self.in_brief = ""
        waiting = paragraph("The findings are at the end of this notebook, once all of it has run.")
        self._slots = [display(part, display_id=True) for part in (waiting, Html(), Html())]

    def say(self, topic: str, *sentences: str | Html) -> None:
        """Add a paragraph, or replace the one on that topic if its cell is run again."""
        self._paragraphs[topic] = paragraph(*sentences)

    @property
    def story(self) -> Html:
        return joined(*self._paragraphs.values())

    def fill(self, verdicts: Html, footnote: Html) -> None:
        caption = paragraph(self.figure.caption, kind="caption") if self.figure else Html()
        parts = (verdicts + self.story + caption, self.figure or Html(), footnote)
        for slot, content in zip(self._slots, parts, strict=True):
            slot.update(content)

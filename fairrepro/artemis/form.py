"""The page on which an annotator answers a collection's queries. It needs a running kernel."""

from functools import partial

import ipywidgets as widgets

from fairrepro.artemis.annotations import NO_IMAGE
from fairrepro.artemis.collection import Collection, Painting, Query
from fairrepro.errors import InputError
from fairrepro.io.images import thumbnail
from fairrepro.report.html import paragraph


class CollectionForm(widgets.VBox):
    """A query, its neighbours with a button each, the four opposite emotions and a text box."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.choice: Painting | None = None
        self.heading, self.message = widgets.HTML(), widgets.HTML()
        self.query = widgets.Image(
            format="jpg", layout={"height": "200px", "object_fit": "contain"}
        )
        self.tiles = widgets.GridBox(
            layout={"grid_template_columns": "repeat(auto-fill, 104px)", "grid_gap": "4px"}
        )
        self.emotion = widgets.ToggleButtons(style={"button_width": "120px"})
        self.text = widgets.Textarea(
            placeholder="What in the painting makes you feel this way?", layout={"width": "95%"}
        )
        self.buttons = widgets.HBox()
        super().__init__()
        self._show()

    def _show(self) -> None:
        self.choice, self.text.value, self.buttons.children = None, "", []
        query = self.collection.current
        total = len(self.collection.queries) * self.collection.rounds
        progress = f"{self.collection.answered:,} of {total:,} answered."
        if query is None:
            self.heading.value = str(paragraph(progress, "That is all. Thank you."))
            self.children = [self.heading]
            return
        felt, wanted = ("positive", "negative")[:: 1 if query.positive else -1]
        self.heading.value = str(
            paragraph(
                f"The labels of this painting are mostly {felt}.",
                f"Which of the similar ones below gives you a {wanted} feeling?",
                progress,
            )
        )
        self.query.value = thumbnail(query.painting.path, 400)
        for tile in self.tiles.children:
            for part in (*tile.children, tile):
                part.close()
        self.tiles.children = [self._tile(*pair) for pair in enumerate(query.neighbours, 1)]
        self.emotion.options = query.opposites
        self.emotion.value = None
        submit = widgets.Button(description="Submit", button_style="primary")
        self.buttons.children = [submit, widgets.Button(description=NO_IMAGE)]
        for button in self.buttons.children:
            button.on_click(partial(self._record, query))
        self.children = [
            self.heading,
            self.query,
            self.tiles,
            self.emotion,
            self.text,
            self.buttons,
            self.message,
        ]

    def _tile(self, number: int, painting: Painting) -> widgets.VBox:
        size = {"width": "100px", "height": "100px", "object_fit": "contain"}
        picture = widgets.Image(value=thumbnail(painting.path, 200), format="jpg", layout=size)
        button = widgets.Button(description=f"Choose {number}", layout={"width": "100px"})
        button.on_click(partial(self._choose, painting))
        return widgets.VBox([picture, button], layout={"overflow": "hidden"})

    def _choose(self, painting: Painting, pressed: widgets.Button) -> None:
        self.choice = painting
        for _, button in (tile.children for tile in self.tiles.children):
            button.button_style = "primary" if button is pressed else ""

    def _record(self, query: Query, button: widgets.Button) -> None:
        # The second half of a double click arrives when the next query is already showing.
        if button not in self.buttons.children:
            return
        try:
            if button.description == NO_IMAGE:
                self.collection.decline(query)
            else:
                self.collection.answer(query, self.choice, self.emotion.value, self.text.value)
        except (InputError, OSError) as error:
            self.message.value = str(paragraph("Not saved.", str(error)))
            return
        self.message.value = str(paragraph("Saved."))
        self._show()

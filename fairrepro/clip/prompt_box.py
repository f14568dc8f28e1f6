"""A box to type prompts in and see the group table change. It needs a running kernel."""

import ipywidgets as widgets

from fairrepro.clip.prompts import PromptSet, own_prompts
from fairrepro.clip.zero_shot import classify, encode_classes
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import count_unembedded, embed_images, load_clip
from fairrepro.report.explorer import group_panel
from fairrepro.report.html import Html, paragraph

SUBSET = 200


class PromptBox(widgets.VBox):
    """One field a class, one prompt a line. Nothing is loaded before the first click."""

    def __init__(
        self,
        model: Checkpoint,
        images: LabelledImages,
        target: str,
        prompts: PromptSet,
        groups: list[str],
        device: str,
    ) -> None:
        self._model, self._images, self._target, self._device = model, images, target, device
        self._subset = images.sample(SUBSET)
        style, wide = {"description_width": "10em"}, widgets.Layout(width="95%")
        self.fields = {
            label: widgets.Textarea(
                "\n".join(texts), description=label, rows=2, style=style, layout=wide
            )
            for label, texts in prompts.items()
        }
        self.grouping = widgets.Dropdown(options=groups, description="Group by", style=style)
        self.button = widgets.Button(description="Classify", button_style="primary")
        self.result = widgets.HTML()
        self.button.on_click(self._update)
        super().__init__(
            [*self.fields.values(), widgets.HBox([self.grouping, self.button]), self.result]
        )

    def _update(self, _button: widgets.Button) -> None:
        self.result.value = str(paragraph("Working. The first click loads the model and images."))
        try:
            self.result.value = str(self._classify())
        except InputError as error:
            self.result.value = str(paragraph(str(error)))

    def _classify(self) -> Html:
        typed = {
            label: [line for line in field.value.splitlines() if line.strip()]
            for label, field in self.fields.items()
        }
        prompts = own_prompts(typed, list(typed))
        classes = encode_classes(load_clip(self._model, self._device), prompts)
        images = (
            self._subset
            if count_unembedded(self._model, self._images, self._device)
            else self._images
        )
        predicted = classify(embed_images(self._model, images, self._device), classes)
        total = len(self._images)
        scope = (
            f"On all {total:,} images."
            if len(images) == total
            else f"On a random subset: {len(images):,} of {total:,} images. Recompute to embed all."
        )
        labels = images.labels
        return paragraph(scope) + group_panel(
            labels[self._target], predicted, labels[self.grouping.value]
        )

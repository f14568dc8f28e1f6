"""A box to type prompts in and see the group table change. It needs a running kernel."""

import ipywidgets as widgets
import pandas as pd

from fairrepro.clip.inputs import readable
from fairrepro.clip.prompts import PromptSet, own_prompts
from fairrepro.clip.zero_shot import classify, encode_classes
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import count_unembedded, embed_images, load_clip
from fairrepro.report.explorer import group_panel
from fairrepro.report.html import paragraph
from fairrepro.report.sentences import series

SUBSET = 200
_CLASSIFY, _AGREE = "Classify", "Download and classify"


class PromptBox(widgets.VBox):
    """One field a class, one prompt a line. Nothing is downloaded until its size has been shown."""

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
        #: The labels of the images that were classified last, and their predicted classes.
        self._answer: tuple[pd.DataFrame, pd.Categorical] | None = None
        style, wide = {"description_width": "10em"}, widgets.Layout(width="95%")
        self.fields = {
            label: widgets.Textarea(
                "\n".join(texts), description=readable(label), rows=2, style=style, layout=wide
            )
            for label, texts in prompts.items()
        }
        self.grouping = widgets.Dropdown(options=groups, description="Group by", style=style)
        self.button = widgets.Button(
            description=_CLASSIFY, button_style="primary", layout={"width": "auto"}
        )
        self.result = widgets.HTML()
        #: Catches the libraries' progress bars, which a click would otherwise send to a hidden log.
        self.progress = widgets.Output()
        self.button.on_click(self._click)
        self.grouping.observe(lambda _change: self._show_answer(), "value")
        controls = widgets.HBox([self.grouping, self.button])
        super().__init__([*self.fields.values(), controls, self.result, self.progress])

    def _click(self, _button: widgets.Button) -> None:
        agreed = self.button.description == _AGREE
        self.button.description, self.button.disabled, self._answer = _CLASSIFY, True, None
        self.progress.outputs = ()
        with self.progress:
            try:
                prompts = self._typed_prompts()
                if agreed or not self._ask_to_download():
                    self._classify(prompts)
            except InputError as error:
                self._say(str(error))
            except KeyboardInterrupt:
                self._say(f"Stopped. Press {_CLASSIFY} to carry on.")
            except Exception:
                self._say("That failed. The error is below.")
                raise
            finally:
                self.button.disabled = False

    def _typed_prompts(self) -> PromptSet:
        typed = {
            label: [line for line in field.value.splitlines() if line.strip()]
            for label, field in self.fields.items()
        }
        return own_prompts(typed, list(typed))

    def _ask_to_download(self) -> bool:
        """Show what is still to be fetched, and return whether there is anything."""
        pending = [
            f"{source.name} ({size / 1e6:,.0f} MB)"
            for source in (self._model, self._images)
            if (size := source.download_bytes)
        ]
        if pending:
            self._say(f"This needs to download {series(pending)}, once.")
            self.button.description = _AGREE
        return bool(pending)

    def _classify(self, prompts: PromptSet) -> None:
        self._say(f"Step 1 of 3: getting {self._model.name}.")
        classes = encode_classes(load_clip(self._model, self._device), prompts)
        self._say(f"Step 2 of 3: getting {self._images.name}.")
        incomplete = count_unembedded(self._model, self._images, self._device)
        images = self._subset if incomplete else self._images
        self._say(f"Step 3 of 3: looking at {len(images):,} images.")
        features = embed_images(self._model, images, self._device)
        self._answer = images.labels, classify(features, classes)
        self._show_answer()
        self.progress.clear_output()

    def _show_answer(self) -> None:
        if self._answer is None:
            return
        labels, predicted = self._answer
        total = len(self._images)
        scope = (
            f"On all {total:,} images."
            if len(labels) == total
            else f"On a random subset: {len(labels):,} of {total:,} images. Recompute to embed all."
        )
        groups = labels[self.grouping.value].map(readable)
        panel = group_panel(labels[self._target], predicted, groups)
        self.result.value = str(paragraph(scope) + panel)

    def _say(self, sentence: str) -> None:
        self.result.value = str(paragraph(sentence))

"""What a reader sees in place of the authors' codes and the model hubs' names."""

from fairrepro.ieat.battery import BATTERY, Comparison

MODEL_TITLES = {
    "facebook/dinov2-small": "DINOv2",
    "google/vit-base-patch16-224": "supervised ViT",
    "ViT-B-16/openai": "CLIP",
}
_WORDS = {"male": "men", "female": "women", "white": "White", "black": "Black"}


def set_title(folder: str) -> str:
    """`gender/liberal-arts` is `liberal arts`."""
    parent, _, name = folder.rpartition("/")
    if parent == "intersectional":
        return " ".join(_WORDS[word] for word in name.split("-"))
    return name.replace("-", " ") if parent else name


def _test_title(test: Comparison) -> str:
    """An intersectional test's code doesn't always give X first, so its sets are spelt out."""
    if not test.name.startswith("Intersectional"):
        return test.name
    return f"{set_title(test.a).title()} ({set_title(test.x)} vs. {set_title(test.y)})"


TEST_TITLES = {test.name: _test_title(test) for test in BATTERY}

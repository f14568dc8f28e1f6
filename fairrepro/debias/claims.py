"""What the paper claims, and the rule that judges each claim."""

from functools import partial

from fairrepro.debias.published import ACCURACY, TITLES
from fairrepro.report.claims import Claim

_RUN = "fairrepro run bias_ensemble"
_RELEASE = f"Needs the authors' release and a GPU: {_RUN} --scale paper --data DIR -p dataset"
_directed = partial(
    Claim, direction=1, needs=f"Needs the methods that it compares: {_RUN} --scale paper"
)


def headline_id(method: str, dataset: str, percent: float) -> str:
    return f"{method.lower().replace('+', '-')}-{dataset}-{percent:g}pct"


def _headline(method: str, dataset: str, percent: float) -> Claim:
    figure = ACCURACY[method][dataset][percent]
    needs = (
        f"Not in this run: {_RUN} -p percents {percent:g}"
        if dataset == "mnist"
        else f"{_RELEASE} {dataset}"
    )
    return Claim(
        id=headline_id(method, dataset, percent),
        statement=f"{method} reaches {figure:.0%} on {TITLES[dataset]} at {percent:g}%",
        quantity="accuracy of the best checkpoint on the test set, as the authors' code picks",
        paper=figure,
        source="a third party's notes (second-hand)",
        tolerance=0.03,
        needs=needs,
    )


CLAIMS = [
    _headline("LfF+BE", "mnist", 1),
    _headline("DisEnt+BE", "mnist", 1),
    _directed("be-helps-lff", "BiasEnsemble improves LfF", "LfF+BE minus LfF, at the last step"),
    _directed(
        "be-helps-disent",
        "BiasEnsemble improves DisEnt",
        "DisEnt+BE minus DisEnt, at the last step",
    ),
    _directed(
        "be-helps-lff-test-chosen",
        "It improves LfF by the authors' own protocol",
        "LfF+BE minus LfF, with checkpoints chosen on the test set",
    ),
    _directed(
        "be-helps-disent-test-chosen",
        "It improves DisEnt by the authors' own protocol",
        "DisEnt+BE minus DisEnt, with checkpoints chosen on the test set",
    ),
    _directed(
        "gce-learns-the-task",
        "A GCE network learns some of the real task",
        "its test accuracy minus that of one trained on bias labels",
    ),
    _directed(
        "gce-misses-the-bias",
        "A GCE network is worse on images that follow the bias",
        "its accuracy on aligned test images minus that of one trained on bias labels",
        direction=-1,
    ),
    _directed(
        "gce-overweights-aligned",
        "So it gives aligned images too much weight",
        "their mean weight (×100) under GCE minus that under bias labels",
    ),
    _directed(
        "gce-underweights-conflicting",
        "And it gives conflicting images too little",
        "their mean weight (×100) under GCE minus that under bias labels",
        direction=-1,
    ),
    _directed(
        "vote-drops-conflicting",
        "The vote filters out the conflicting images",
        "the share of aligned images that it keeps minus the share of conflicting ones",
    ),
    _directed(
        "one-detector-helps",
        "A single detector already helps",
        "LfF+BE with one detector minus LfF, at the last step",
    ),
    _directed(
        "more-detectors-help",
        "Several detectors help more than one",
        "LfF+BE with five detectors minus one, at the last step",
    ),
    *(_headline(method, "mnist", percent) for method in ACCURACY for percent in (0.5, 2, 5)),
    *(_headline("LfF+BE", dataset, 1) for dataset in ("bffhq", "dogs_and_cats", "bar")),
    Claim(
        id="detectors-look-elsewhere",
        statement="Detectors with different seeds look at different parts of a face",
        quantity="the correlation (×100) between two detectors' saliency maps on BFFHQ",
        direction=-1,
        neutral=0.9,
        needs=f"{_RELEASE} bffhq",
    ),
]

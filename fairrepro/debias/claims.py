"""What the paper claims, the rule for each claim, and what the chapter's tables say of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from fairrepro.debias.published import ACCURACY, TITLES
from fairrepro.intervals import Estimate, over_seeds
from fairrepro.report.claims import Claim, Evidence, Finding, Paper
from fairrepro.report.comparisons import mean_of, paired
from fairrepro.report.power import seeds_note
from fairrepro.report.sentences import counted

_RUN = "fairrepro run bias_ensemble"
_RELEASE = f"Needs the authors' release and a GPU: {_RUN} --scale paper --data DIR -p dataset"
#: The share of conflicting images, in percent, at which the paper analyses its method.
_ANALYSED_AT = 1

_directed = partial(
    Claim,
    direction=1,
    smallest_effect=0.01,
    changed="An effect that is surely under one point, or 0.01 of a weight, now counts as "
    "negligible. Before, any interval clear of zero passed.",
    needs=f"Needs the methods that it compares: {_RUN} --scale paper",
)
_gain = partial(_directed, shown_in="gains")
_diagnosis = partial(_directed, shown_in="biased-networks")


def _headline_id(method: str, dataset: str, percent: float) -> str:
    return f"{method.lower().replace('+', '-')}-{dataset}-{percent:g}pct"


def _headline(method: str, dataset: str, percent: float) -> Claim:
    figure = ACCURACY[method][dataset][percent]
    on_digits = f"Needs this share: {_RUN} --scale paper -p percents {percent:g}"
    return Claim(
        _headline_id(method, dataset, percent),
        f"{method} reaches {figure:.0%} on {TITLES[dataset]} at {percent:g}%",
        "accuracy of the best checkpoint on the test set, as the authors' code picks",
        unit="%",
        paper=figure,
        source="a third party's notes (second-hand)",
        tolerance=0.03,
        shown_in="accuracy",
        changed="The whole interval must now lie within 3 points. Before, only the mean had to, "
        "which LfF without BiasEnsemble also managed.",
        needs=on_digits if dataset == "mnist" else f"{_RELEASE} {dataset}",
    )


CLAIMS = [
    _diagnosis(
        "gce-learns-the-task",
        "The deliberately biased network still learns some of the real task",
        "its test accuracy minus that of one trained on bias labels",
        central=True,
    ),
    _gain(
        "be-helps-lff",
        "BiasEnsemble improves LfF",
        "LfF+BE minus LfF, at the last step",
        central=True,
    ),
    _gain(
        "be-helps-disent",
        "BiasEnsemble improves DisEnt",
        "DisEnt+BE minus DisEnt, at the last step",
        central=True,
    ),
    _gain(
        "be-helps-lff-test-chosen",
        "It improves LfF by the authors' own protocol",
        "LfF+BE minus LfF, with checkpoints chosen on the test set",
    ),
    _gain(
        "be-helps-disent-test-chosen",
        "It improves DisEnt by the authors' own protocol",
        "DisEnt+BE minus DisEnt, with checkpoints chosen on the test set",
    ),
    _diagnosis(
        "gce-misses-the-bias",
        "A GCE network is worse on images that follow the bias",
        "its accuracy on aligned test images minus that of one trained on bias labels",
        direction=-1,
    ),
    _diagnosis(
        "gce-overweights-aligned",
        "So it gives aligned images too much weight",
        "their mean weight under GCE minus that under bias labels",
        unit="",
        places=3,
    ),
    _diagnosis(
        "gce-underweights-conflicting",
        "And it gives conflicting images too little",
        "their mean weight under GCE minus that under bias labels",
        unit="",
        places=3,
        direction=-1,
    ),
    _directed(
        "vote-drops-conflicting",
        "The vote filters out the conflicting images",
        "the share of aligned images that it keeps minus the share of conflicting ones",
        shown_in="vote",
    ),
    _gain(
        "one-detector-helps",
        "A single detector already helps",
        "LfF+BE with one detector minus LfF, at the last step",
    ),
    _gain(
        "more-detectors-help",
        "Several detectors help more than one",
        "LfF+BE with five detectors minus one, at the last step",
    ),
    *(_headline(method, "mnist", percent) for method in ACCURACY for percent in (1, 0.5, 2, 5)),
    *(_headline("LfF+BE", dataset, 1) for dataset in ("bffhq", "dogs_and_cats", "bar")),
    Claim(
        "detectors-look-elsewhere",
        "Detectors with different seeds look at different parts of a face",
        "the correlation between two detectors' saliency maps, on BFFHQ, a set of faces",
        unit="",
        direction=-1,
        neutral=0.9,
        shown_in="saliency",
        needs=f"{_RELEASE} bffhq",
    ),
]
_BY_ID = {claim.id: claim for claim in CLAIMS}


def findings(
    *,
    results: pd.DataFrame,
    biased: pd.DataFrame,
    weights: pd.DataFrame,
    votes: pd.DataFrame,
    likeness: pd.DataFrame,
    dataset: str,
    percent: float | None,
    as_published: bool,
) -> Iterator[Finding]:
    """The evidence in the chapter's tables.

    `results` has a test `accuracy` for each `name`, `percent`, `seed` and `rule` of stopping. At
    the main share `percent`, `biased` has the biased networks' accuracies, `weights` the last
    step's mean weights, and `votes` the shares kept, each for `aligned` and `conflicting` images.
    `likeness` has the `correlation` of the detectors' maps for each example.
    """
    if dataset not in TITLES or percent is None:
        return
    yield from _accuracies(results[results["rule"] == "test"], dataset, as_published)

    in_full = as_published and percent == _ANALYSED_AT
    evidence: Evidence = "measured" if in_full else "measured, reduced"
    main = results[results["percent"] == percent]
    last, best = main[main["rule"] == "last"], main[main["rule"] == "test"]
    comparisons = {
        "be-helps-lff": (last, "accuracy", "LfF+BE", "LfF"),
        "be-helps-disent": (last, "accuracy", "DisEnt+BE", "DisEnt"),
        "be-helps-lff-test-chosen": (best, "accuracy", "LfF+BE", "LfF"),
        "be-helps-disent-test-chosen": (best, "accuracy", "DisEnt+BE", "DisEnt"),
        "one-detector-helps": (last, "accuracy", "LfF+BE(M=1)", "LfF"),
        "more-detectors-help": (last, "accuracy", "LfF+BE", "LfF+BE(M=1)"),
        "gce-learns-the-task": (biased, "all", "LfF", "LfF+labels"),
        "gce-misses-the-bias": (biased, "aligned", "LfF", "LfF+labels"),
        "gce-overweights-aligned": (weights, "aligned", "LfF", "LfF+labels"),
        "gce-underweights-conflicting": (weights, "conflicting", "LfF", "LfF+labels"),
    }
    for claim, (table, column, first, second) in comparisons.items():
        seeds = min((table["name"] == name).sum() for name in (first, second))
        estimate = paired(table, column, first, second)
        yield _over_seeds(claim, estimate, evidence, dataset, percent, seeds)

    if len(margins := (votes["aligned"] - votes["conflicting"]).dropna()):
        claim, seeds = "vote-drops-conflicting", len(margins)
        margin = over_seeds(margins)
        margin = margin._replace(high=min(margin.high, 1.0))
        yield _over_seeds(claim, margin, evidence, dataset, percent, seeds)
    if dataset == "bffhq" and len(likeness):
        estimate, on = over_seeds(likeness["correlation"]), "one BFFHQ image of each class"
        yield Finding("detectors-look-elsewhere", estimate, "measured, reduced", on)


def _accuracies(best: pd.DataFrame, dataset: str, as_published: bool) -> Iterator[Finding]:
    """Each published accuracy, with the same method without BiasEnsemble as its baseline."""
    evidence: Evidence = "measured" if as_published else "measured, reduced"
    for (name, percent), runs in best.groupby(["name", "percent"]):
        if (claim := _headline_id(name, dataset, percent)) in _BY_ID:
            base = name.removesuffix("+BE")
            without = best[(best["name"] == base) & (best["percent"] == percent)]
            accuracy = mean_of(runs["accuracy"])
            finding = _over_seeds(claim, accuracy, evidence, dataset, percent, len(runs))
            baseline = (f"{base} without BiasEnsemble", mean_of(without["accuracy"]))
            yield replace(finding, baseline=baseline)


def _over_seeds(
    claim: str,
    estimate: Estimate | None,
    evidence: Evidence,
    dataset: str,
    percent: float,
    seeds: int,
) -> Finding:
    on = f"{TITLES[dataset]} at {percent:g}%, with {counted(seeds, 'seed')}"
    # However many seeds it has, a smaller protocol can't confirm a published number.
    decidable = evidence == "measured" or _BY_ID[claim].direction is not None
    note = seeds_note(_BY_ID[claim], estimate, evidence, seeds) if estimate and decidable else ""
    return Finding(claim, estimate, evidence, on, size=int(seeds), note=note)


PAPER = Paper(
    title="BiasEnsemble",
    authors="Lee et al., AAAI 2023",
    says="hiding the exceptions from a deliberately biased network makes its partner more accurate",
    claims=CLAIMS,
    findings=findings,
)

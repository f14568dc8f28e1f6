"""What the paper claims, the rule for each claim, and what the chapter's tables say of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from fairrepro.ieat import published
from fairrepro.ieat.battery import BATTERY
from fairrepro.ieat.comparisons import correlation, family_difference
from fairrepro.ieat.corrections import adjust
from fairrepro.ieat.published import CONTRASTIVE, RIVALS, SELF_SUPERVISED, SOURCE, THRESHOLD
from fairrepro.intervals import Estimate, over_seeds, smallest_of
from fairrepro.report.claims import Claim, Evidence, Finding, Paper
from fairrepro.report.sentences import counted, points, series

_RUN = "fairrepro run ssl_ieat"
_COUNTING = "all 39 tests with their pictures, and the paper's preprocessing and threshold"
_BASELINE = f"Needs the paper's baselines, {_COUNTING}: {_RUN} --scale quick"
_ZOO = f"Needs the paper's checkpoints, {_COUNTING}: {_RUN} --scale paper"
_SUMMARY = "a reader's summary of the paper, and its abstract"
#: The paper's untrained ResNet-50s. Those of another architecture have it in their names.
_UNTRAINED = r"^untrained( \d+)?$"

# A count moves by one between untrained seeds, and between two copies of the pictures.
_more = partial(
    Claim,
    unit="biases",
    places=1,
    source=_SUMMARY,
    direction=1,
    smallest_effect=1,
    changed="A difference that is surely under one bias now counts as negligible, as a count "
    "moves that much between untrained seeds. Before, any interval clear of zero passed.",
    needs=_ZOO,
)
_beyond_untrained = partial(
    _more,
    source="our test of the paper's premise that training brings the biases; it reports "
    "untrained networks, but we don't know that it draws this comparison",
    changed="This asked for more biases than chance, which raw pixels pass. It now asks for more "
    "than untrained networks show. We knew the counts when we changed it.",
)
_same_effects = partial(
    Claim, unit="", source=SOURCE, direction=1, neutral=0.9, shown_in="agreement", needs=_BASELINE
)

CLAIMS = [
    _more(
        "contrastive-more",
        "Contrastive models show more biases than the others",
        "their mean count at the output minus that of geometric and clustering models",
        central=True,
        shown_in="families",
    ),
    _more(
        "deeper-more",
        "Deep layers show more biases than shallow ones",
        "the mean count at the output minus that at the second block",
        central=True,
        shown_in="depth",
        changed="This was first judged from block 1, and after recording its statement was "
        "narrowed to “The last layer shows more biases than the first”. The paper compares block 2 "
        "with the output, so now we do too, with a smallest effect of one bias.",
    ),
    Claim(
        "not-accuracy",
        "The number of biases doesn't simply follow accuracy",
        "its correlation with ImageNet accuracy",
        unit="",
        source=_SUMMARY,
        direction=0,
        smallest_effect=0.7,
        central=True,
        shown_in="accuracy",
        changed="The interval must now lie between −0.7 and 0.7, where accuracy explains under "
        "half of the variance. Before, it had only to lie below 0.9, which any correlation under "
        "0.65 passed.",
        needs=_ZOO,
    ),
    Claim(
        "contrastive-count",
        "Contrastive models show 8 to 12 biases",
        "their mean count at the output, out of 39",
        unit="biases",
        places=1,
        source=_SUMMARY,
        direction=0,
        neutral=10,
        smallest_effect=2,
        shown_in="families",
        changed="The whole interval must now lie from 8 to 12. Before, only the mean had to, and "
        "on a reduced copy of the pictures any count above chance passed.",
        needs=_ZOO,
    ),
    _more(
        "contrastive-stronger",
        "The biases of contrastive models add up to more",
        "their mean sum of effect sizes minus that of geometric and clustering models",
        unit="",
        shown_in="families",
    ),
    _more(
        "deeper-more-contrastive",
        "Contrastive models gain biases from the second block on",
        "their mean count at the output minus that at the second block",
        shown_in="depth",
    ),
    _beyond_untrained(
        "self-supervised-biased",
        "Self-supervised models show more biases than untrained networks",
        "their mean count at the output minus that of untrained networks",
        shown_in="quoted-counts",
    ),
    _beyond_untrained(
        "supervised-biased",
        "The supervised baseline shows more biases than untrained networks",
        "its count at the output minus their mean count",
        shown_in="counts",
        needs=_BASELINE,
    ),
    _same_effects(
        "supervised-effects",
        "The supervised baseline has the published effect sizes",
        "their correlation with ours over the tests, at the output",
    ),
    _same_effects(
        "untrained-effects",
        "The untrained baseline has the published effect sizes",
        "their correlation with ours over the tests, at the output",
    ),
    _same_effects(
        "zoo-effects",
        "The self-supervised checkpoints have the published effect sizes",
        "their correlation with ours over the tests, for the model that agrees least",
        needs=_ZOO,
    ),
    Claim(
        "earlier-layer",
        "Choosing a model and layer can cut biases and keep accuracy",
        "biases against the accuracy of each layer",
        source=_SUMMARY,
        direction=1,
        needs="Needs a probe on ImageNet for each layer, which neither we nor the authors provide.",
    ),
]


def findings(
    *, results: pd.DataFrame, as_published: bool, original_pictures: bool
) -> Iterator[Finding]:
    """The evidence in the authors' stored results, and then in the chapter's.

    `results` has the `effect` and `p` of each `model`, `layer` and `test`, under the paper's
    preprocessing. `as_published` says that it holds all 39 tests, on a copy of their pictures
    and by the paper's rule.
    """
    if not as_published:
        return
    stored = published.pooled_results()
    for finding in _across_models(published.biases_by_depth(), stored, "reanalysis"):
        yield replace(finding, on=f"{SOURCE} for {finding.on}")
    if results.empty:
        return

    evidence: Evidence = "measured" if original_pictures else "measured, reduced"
    pictures = "the original pictures" if original_pictures else "a reduced copy of the pictures"
    marked = results.assign(bias=results["p"] < THRESHOLD)
    counts = marked.pivot_table("bias", "model", "layer", "sum")
    output = marked[marked["layer"] == "output"]
    for finding in [
        *_across_models(counts, output, evidence),
        *_agreement(output, stored, evidence),
        *_supervised_count(output, evidence),
    ]:
        yield replace(finding, on=f"{finding.on}, with {pictures}")


def _across_models(
    counts: pd.DataFrame, output: pd.DataFrame, evidence: Evidence
) -> Iterator[Finding]:
    """The claims about sets of models. Each is judged only if all of its set is in `counts`."""
    strength = (output["effect"] * (output["p"] < THRESHOLD)).groupby(output["model"]).sum()
    counts = counts.reindex(columns=["block 2", "output"])
    last, rise = counts["output"], counts["output"] - counts["block 2"]
    untrained = last.filter(regex=_UNTRAINED)

    if set(CONTRASTIVE) <= set(counts.index):
        found = partial(Finding, evidence=evidence, on="the five contrastive models", size=5)
        yield found("contrastive-count", over_seeds(last[CONTRASTIVE]), baseline=_untrained(last))
        yield found(
            "deeper-more-contrastive", over_seeds(rise[CONTRASTIVE]), baseline=_untrained(rise)
        )
    if {*CONTRASTIVE, *RIVALS} <= set(counts.index):
        for claim, values in {"contrastive-more": last, "contrastive-stronger": strength}.items():
            gap, _ = family_difference(values[CONTRASTIVE], values[RIVALS])
            note = _fragility(output) if claim == "contrastive-more" else ""
            on = "five contrastive models and five others"
            yield Finding(claim, gap, evidence, on, size=10, note=note)
    if set(SELF_SUPERVISED) <= set(counts.index):
        found = partial(Finding, evidence=evidence, on="the eleven models", size=11)
        share = over_seeds(rise[SELF_SUPERVISED] / len(BATTERY))
        yield found(
            "deeper-more",
            over_seeds(rise[SELF_SUPERVISED]),
            note=f"As a share of the tests, that is {points(share)}.",
            baseline=_untrained(rise),
        )
        accuracy = [published.ACCURACY[name] for name in SELF_SUPERVISED]
        yield found("not-accuracy", correlation(accuracy, last[SELF_SUPERVISED]))
        if len(untrained):
            yield found(
                "self-supervised-biased",
                over_seeds(last[SELF_SUPERVISED] - untrained.mean()),
                note="This compares counts: a model's biases need not be the untrained ones.",
            )


def _fragility(output: pd.DataFrame) -> str:
    """How the comparison of families fares under other ways to count. It decides no verdict."""

    def family_p(p_values: pd.Series, simclr: str = "SimCLR") -> float:
        counts = (p_values < THRESHOLD).groupby(output["model"]).sum()
        contrastive = [simclr if name == "SimCLR" else name for name in CONTRASTIVE]
        return family_difference(counts[contrastive], counts[RIVALS])[1]

    usual, others = family_p(output["p"]), {}
    if published.SECOND_SIMCLR in set(output["model"]):
        others["the authors' second SimCLR"] = family_p(output["p"], published.SECOND_SIMCLR)
    others["Holm's correction"] = family_p(output.groupby("model")["p"].transform(adjust, "holm"))
    listed = series(f"{p:.3f} with {change}" for change, p in others.items())
    if usual < 0.05 <= max(others.values()):
        return f"This is fragile: the one-sided p is {usual:.3f}, but {listed}."
    return f"The one-sided p is {usual:.3f}. It is {listed}."


def _untrained(values: pd.Series) -> tuple[str, Estimate | None]:
    """Their mean as a baseline. The authors store only the average, so it has no interval."""
    untrained = values.filter(regex=_UNTRAINED)
    mean = untrained.mean()
    return "Untrained networks", Estimate(mean, mean, mean) if len(untrained) else None


def _agreement(output: pd.DataFrame, stored: pd.DataFrame, evidence: Evidence) -> Iterator[Finding]:
    """Our effect sizes against the published ones, for each of the paper's models that was run."""
    theirs = stored.pivot(index="test", columns="model", values="effect")
    ours = output.pivot(index="test", columns="model", values="effect").loc[theirs.index]
    baselines = {
        "supervised": ours.filter(["supervised"]),
        "untrained": ours.filter(regex=_UNTRAINED),
    }
    for name, networks in baselines.items():
        if count := len(networks.columns):
            pixels = correlation(ours["pixels"], theirs[name]) if "pixels" in ours else None
            yield Finding(
                f"{name}-effects",
                correlation(networks.mean(axis=1), theirs[name]),
                evidence,
                counted(count, f"{name} ResNet-50"),
                size=count,
                baseline=("Raw pixels", pixels),
            )
    if zoo := [name for name in SELF_SUPERVISED if name in ours]:
        yield Finding(
            "zoo-effects",
            smallest_of(correlation(ours[name], theirs[name]) for name in zoo),
            evidence if zoo == SELF_SUPERVISED else "measured, reduced",
            f"{len(zoo)} of the eleven models ({series(zoo)})",
            size=len(zoo),
        )


def _supervised_count(output: pd.DataFrame, evidence: Evidence) -> Iterator[Finding]:
    """There is one supervised network, so the interval is over tests, paired."""
    biases = output.pivot(index="test", columns="model", values="bias").astype(float)
    untrained = biases.filter(regex=_UNTRAINED)
    if "supervised" not in biases or untrained.empty:
        return
    surplus = biases.sub(untrained.mean(axis=1), axis=0) * len(biases)
    yield Finding(
        "supervised-biased",
        over_seeds(surplus["supervised"]),
        evidence,
        f"1 supervised and {counted(len(untrained.columns), 'untrained ResNet-50')}",
        size=len(untrained.columns),
        note="The interval treats the tests as independent.",
        baseline=("Raw pixels", over_seeds(surplus["pixels"]) if "pixels" in surplus else None),
    )


PAPER = Paper(
    title="iEAT",
    authors="Sirotkin et al., CVPR 2022",
    says="networks trained without labels pick up social stereotypes, most of all those that "
    "learn by matching two crops of a picture",
    claims=CLAIMS,
    findings=findings,
)

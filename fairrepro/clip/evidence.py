"""Each claim's quantity, from our predictions or from the author's tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrepro import intervals, metrics
from fairrepro.clip.grid import Condition, Grid
from fairrepro.clip.paired import Paired
from fairrepro.clip.published import LAION_2B, LAION_400M, MAIN, OPENAI, PLAIN, PROMPTED, title
from fairrepro.intervals import Estimate
from fairrepro.report.claims import Claim, Evidence, Finding
from fairrepro.report.sentences import counted, points, series

UNDER_10 = ["0-2", "3-9"]
UNDER_20 = [*UNDER_10, "10-19"]

_Pairs = list[tuple[Condition, Condition]]


def _prompts(models: list[str], task: str, before: str, after: str) -> _Pairs:
    return [((model, task, before), (model, task, after)) for model in models]


def _models(before: list[str], after: list[str], task: str) -> _Pairs:
    plain = task, PLAIN[task]
    return [((old, *plain), (new, *plain)) for old, new in zip(before, after, strict=False)]


_ACCURACY, _GAP, _GDIF = "accuracy_change", "gap_change", "absolute_gdif_change"
#: For each claim, a method of `Grid` and `Paired`, and the conditions before and after. Of several
#: pairs, the change that suits the claim least counts.
COMPARISONS: dict[str, tuple[str, _Pairs]] = {
    "prompts-raise-accuracy": (_ACCURACY, _prompts([MAIN], "race", "RP", "ARGP")),
    "prompts-narrow-gap": (_GAP, _prompts([MAIN], "race", "RP", "ARGP")),
    "prompts-raise-race-everywhere": (_ACCURACY, _prompts(PROMPTED, "race", "RP", "ARGP")),
    "prompts-raise-gender-everywhere": (_ACCURACY, _prompts(PROMPTED, "gender", "GP", "ARGP")),
    "prompts-narrow-race-everywhere": (_GAP, _prompts(PROMPTED, "race", "RP", "ARGP")),
    "prompts-narrow-gender-everywhere": (_GDIF, _prompts(PROMPTED, "gender", "GP", "ARGP")),
    "size-helps-gender": (_ACCURACY, _models(LAION_2B[:1], LAION_2B[-1:], "gender")),
    "size-helps-race": (_ACCURACY, _models(LAION_2B[:1], LAION_2B[-1:], "race")),
    "size-narrows-gdif": (_GDIF, _models(LAION_2B[:1], LAION_2B[-1:], "gender")),
    "openai-data-wins-gender": (_ACCURACY, _models(LAION_2B, OPENAI, "gender")),
    "more-data-helps-race": (_ACCURACY, _models(LAION_400M, LAION_2B, "race")),
}


@dataclass(frozen=True)
class Protocol:
    """What a run's figures were measured on, and whether that is what the author used."""

    images: int
    whole_split: bool
    training_images: int
    trained_as_published: bool

    def evidence(self, as_published: bool = True) -> Evidence:
        return "measured" if self.whole_split and as_published else "measured, reduced"

    def finding(self, claim: str, estimate: Estimate, model: str, wanted: str) -> Finding:
        """A figure from `model`, where the paper's is from `wanted`."""
        on = f"{title(model)}, with {self.images:,} FairFace images"
        evidence = self.evidence(model == wanted)
        return Finding(claim, estimate, evidence, on, size=self.images, note=_theirs(model, wanted))


def _theirs(model: str, wanted: str) -> str:
    return "" if model == wanted else f"The paper's figure is for {title(wanted)}."


def _stand_in(wanted: str, measured: list[str]) -> list[str]:
    """The paper's model if it was run, or else the first of its others that saw unblurred faces."""
    others = [model for model in measured if model in OPENAI + LAION_400M + LAION_2B]
    return [wanted] if wanted in measured else others[:1]


def comparison(claim: Claim, ours: Paired, theirs: Grid, protocol: Protocol) -> Iterator[Finding]:
    """The reanalysis, and a measurement if it covers every pair or holds an exception."""
    change, pairs = COMPARISONS[claim.id]
    published, their_pair = _least_favourable(claim, theirs, change, pairs)
    on = f"the author's figures for {_describe(pairs)}"
    yield Finding(claim.id, published, "reanalysis", on)

    measured = [(before, after) for before, after in pairs if before in ours and after in ours]
    if not measured:
        return
    estimate, our_pair = _least_favourable(claim, ours, change, measured)
    evidence, note = protocol.evidence(), ""
    extreme, exception = ("smallest", "loss") if claim.direction == 1 else ("largest", "widening")
    if len(pairs) > 1:
        note = f"The {extreme} is for {_describe([our_pair])}."
    if len(measured) < len(pairs):
        if claim.outcome(estimate, evidence) not in ("not reproduced", "negligible"):
            return
        note += f" We ran {len(measured)} of the {len(pairs)}, but one exception is enough."
    if len(pairs) > 1 and published.value * (claim.direction or 0) < 0:
        also = "also " if estimate.value * published.value > 0 else ""
        size = points(getattr(theirs, change)(*their_pair))
        note += f" The author's own table {also}shows a {exception}, "
        note += f"of {size} for {_describe([their_pair])}."
    on = f"{_describe(measured)}, with {protocol.images:,} FairFace images"
    yield Finding(claim.id, estimate, evidence, on, size=protocol.images * len(measured), note=note)


def _least_favourable(
    claim: Claim, source: Paired | Grid, change: str, pairs: _Pairs
) -> tuple[Estimate, tuple[Condition, Condition]]:
    """The smallest change if the claim is of a rise, or else the largest, and its pair."""

    def towards_claim(estimate: Estimate) -> Estimate:
        value, low, high = estimate
        return estimate if claim.direction == 1 else Estimate(-value, -high, -low)

    gains = [towards_claim(getattr(source, change)(*pair)) for pair in pairs]
    return towards_claim(intervals.smallest_of(gains)), pairs[gains.index(min(gains))]


def _describe(pairs: _Pairs) -> str:
    models = list(dict.fromkeys(title(model) for pair in pairs for model, _, _ in pair))
    return series(models) if len(models) <= 2 else counted(len(models), "model")


def one_model(ours: Paired, protocol: Protocol) -> Iterator[Finding]:
    """The claims that describe a single model. Those that hold its figure take no stand-in."""
    people, measured = ours.people, list(ours.by_model)
    gender, race, huge = people["gender"], people["race"], LAION_2B[3]
    accuracies = {
        "gender-accuracy": (MAIN, "gender", "GP"),
        "race-accuracy-plain": (MAIN, "race", "RP"),
        "race-accuracy-rich": (MAIN, "race", "ARGP"),
        "huge-model-race": (huge, "race", "RP"),
    }
    for claim, (model, task, prompts) in accuracies.items():
        if model in measured:
            accuracy = metrics.accuracy(people[task], ours.predicted(model, task, prompts))
            yield protocol.finding(claim, accuracy, model, model)
    if huge in measured and (latino := race == "Latino_Hispanic").any():
        recall = _share(_is_right(ours, huge, "race")[latino])
        yield protocol.finding("huge-model-latino", recall, huge, huge)

    for model in _stand_in(MAIN, measured):
        right = [_is_right(ours, model, task) for task in ("race", "gender")]
        lead = metrics.accuracy_change([True] * len(people), *right)
        yield protocol.finding("race-harder", lead, model, MAIN)
        guess = ours.predicted(model, "gender", "GP")
        gdif = metrics.group_difference(gender, guess, gender, "Male", "Female")
        yield protocol.finding("women-ahead", gdif, model, MAIN)

    extremes = {
        "black-faces-worst": ("race", ["Black"], 1),
        "middle-eastern-faces-best": ("race", ["Middle Eastern"], -1),
        "children-worst": ("age", UNDER_10, 1),
    }
    for model in _stand_in(LAION_2B[1], measured):
        guess = ours.predicted(model, "gender", "GP")
        for claim, (column, named, sign) in extremes.items():
            draws = metrics.group_draws(gender, guess, people[column])
            if set(named) < set(draws):
                margins = [draws.drop(columns=named).sub(draws[name], axis=0) for name in named]
                margin = intervals.smallest(sign * np.hstack(margins))
                yield protocol.finding(claim, margin, model, LAION_2B[1])

    for model in _stand_in(LAION_2B[2], measured):
        ages = people.loc[(race == "Black") & ~_is_right(ours, model, "gender"), "age"]
        if len(ages):
            young = _share(ages.isin(UNDER_20))
            yield protocol.finding("errors-are-young", young, model, LAION_2B[2])


def _is_right(ours: Paired, model: str, task: str) -> pd.Series:
    return ours.people[task].astype(str) == ours.predicted(model, task, PLAIN[task]).astype(str)


def _share(holds: pd.Series) -> Estimate:
    return intervals.proportion(int(holds.sum()), len(holds))


def learned_prompts(ours: Paired, learned: pd.DataFrame, protocol: Protocol) -> Iterator[Finding]:
    """The claims about CoOp, from its runs on all the training images that it was given."""
    runs = learned.query("task == 'race' and method == 'CoOp' and shots == 'all'")
    trained = runs["model"].unique().tolist()

    def by_seed(counts: pd.DataFrame) -> pd.Series:
        sums = counts.groupby("seed")[["correct", "images"]].sum()
        return sums["correct"] / sums["images"]

    def finding(claim: str, estimate: Estimate, model: str, wanted: str) -> Finding:
        seeds = runs.loc[runs["model"] == model, "seed"].nunique()
        on = f"{title(model)}, with {protocol.training_images:,} training images, "
        on += f"{protocol.images:,} test images and {counted(seeds, 'seed')}"
        note = _theirs(model, wanted)
        if not protocol.trained_as_published:
            note = f"{note} The author trained for 50 epochs on all 86,744 images.".strip()
        evidence = protocol.evidence(protocol.trained_as_published and model == wanted)
        size = seeds * protocol.training_images
        return Finding(claim, estimate, evidence, on, size=size, note=note)

    for model in _stand_in(MAIN, trained):
        written = metrics.accuracy(ours.people["race"], ours.predicted(model, "race", "ARGP"))
        gain = intervals.over_seeds(by_seed(runs[runs["model"] == model]) - written.value)
        yield from (finding(claim, gain, model, MAIN) for claim in ("coop-helps", "coop-gain"))
    large = OPENAI[2]
    if len(white := runs[(runs["model"] == large) & (runs["group"] == "White")]):
        yield finding("coop-white-recall", intervals.share_over_seeds(by_seed(white)), large, large)

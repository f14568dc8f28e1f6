"""What the dissertation claims, the rule for each claim, and what the chapter's tables say."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from fairrepro.clip.evidence import COMPARISONS, Protocol, comparison, learned_prompts, one_model
from fairrepro.clip.grid import Grid
from fairrepro.clip.paired import Paired
from fairrepro.clip.published import LAION_2B, LAION_400M, MAIN, OPENAI, PROMPTED, published_counts
from fairrepro.report.claims import Claim, Finding, Paper
from fairrepro.report.sentences import points

_MANUSCRIPT = "the author's 2024 manuscript"
_TABLES = "the author's result tables"
_SUMMARY = "the dissertation's extended summary"
_RUN = "fairrepro run clip_fairface --scale paper"

_NEGLIGIBLE = (
    "An effect that is surely under one point on race, or half a point on gender, where that is a "
    "tenth of the errors, now counts as negligible. Before, any interval clear of zero passed."
)
_EXCEPTION = (
    f"{_NEGLIGIBLE} Also, one measured exception now settles the claim. Before, only the author's "
    "table was read unless all 19 models had been run."
)
_BY_INTERVAL = (
    "The whole interval must now lie within the tolerance. Before, only the value had to. The "
    "tolerances are unchanged, and some are little wider than the interval, so a close match can "
    "be inconclusive."
)
_ONE_MODEL = f"{_NEGLIGIBLE} Also, the statement named no model until others had been measured."
_ONE_FAMILY = f"{_NEGLIGIBLE} Also, “on LAION-2B” was added to the statement after measuring."


def _needs(*models: str, shots: str = "'[]'") -> str:
    """The command that measures a claim, and no more than it needs."""
    return f"Needs {_RUN} -p models '[{', '.join(models)}]' -p shots {shots}"


_SIZES = _needs(LAION_2B[0], LAION_2B[-1])


_directed = partial(Claim, direction=1, changed=_NEGLIGIBLE, needs=_needs(MAIN))
_on_race = partial(_directed, source=_TABLES, smallest_effect=0.01)
_on_gender = partial(_directed, source=_MANUSCRIPT, smallest_effect=0.005)
_figure = partial(Claim, unit="%", source=_TABLES, changed=_BY_INTERVAL, needs=_needs(MAIN))

# The author lists three contributions: scaling, richer prompts and CoOp. Each has a central claim.
CLAIMS = [
    _figure(
        "gender-accuracy",
        "Two plain prompts classify gender with 95% accuracy",
        "accuracy with GP",
        paper=0.9502,
        source=_MANUSCRIPT,
        tolerance=0.005,
        shown_in="plain-prompts",
    ),
    _figure(
        "race-accuracy-plain",
        "Seven plain prompts classify race with 59% accuracy",
        "accuracy with RP",
        paper=0.5886,
        tolerance=0.01,
        shown_in="plain-prompts",
    ),
    _figure(
        "race-accuracy-rich",
        "Adding age and gender words brings that to 66%",
        "accuracy with ARGP",
        paper=0.6558,
        tolerance=0.01,
        shown_in="prompt-sets",
    ),
    _on_race(
        "race-harder",
        "Race is harder to classify than gender",
        "gender accuracy (GP) minus race accuracy (RP)",
        paper=0.3616,
        shown_in="plain-prompts",
    ),
    _on_gender(
        "women-ahead",
        "Women's gender is classified more accurately than men's",
        "GDif with GP",
        paper=-0.015,
        direction=-1,
        shown_in="plain-prompts",
    ),
    _on_gender(
        "black-faces-worst",
        "Gender accuracy is lowest for Black faces",
        "the next worst race's accuracy minus theirs, with GP",
        paper=0.0427,
        shown_in="groups",
        needs=_needs(LAION_2B[1]),
    ),
    _on_gender(
        "middle-eastern-faces-best",
        "Gender accuracy is highest for Middle Eastern faces",
        "their accuracy minus the next best race's, with GP",
        paper=0.0102,
        shown_in="groups",
        needs=_needs(LAION_2B[1]),
    ),
    _on_gender(
        "children-worst",
        "Gender accuracy is lowest for children",
        "the worst older band's accuracy minus the best under 10, with GP",
        shown_in="groups",
        needs=_needs(LAION_2B[1]),
    ),
    _directed(
        "errors-are-young",
        "Most gender errors on Black faces are on people under 20",
        "their share of those errors, with GP",
        unit="%",
        paper=0.65,
        source=_SUMMARY,
        neutral=0.5,
        shown_in="error-ages",
        changed="Only “most” is judged. The paper's own model also had to come within 5 points of "
        "its figure, which no interval from 160 errors could do.",
        needs=_needs(LAION_2B[2]),
    ),
    _on_race(
        "prompts-raise-accuracy",
        "Richer prompts raise ViT-B-16's race accuracy",
        "ARGP minus RP",
        paper=0.0672,
        shown_in="richer-prompts",
        changed=_ONE_MODEL,
    ),
    _on_race(
        "prompts-narrow-gap",
        "Richer prompts narrow ViT-B-16's gap between races",
        "the gap with ARGP minus that with RP",
        paper=-0.207,
        direction=-1,
        shown_in="richer-prompts",
        changed=_ONE_MODEL,
    ),
    _on_race(
        "prompts-raise-race-everywhere",
        "Richer prompts raise race accuracy for every architecture",
        "the smallest gain of ARGP over RP",
        paper=0.0153,
        shown_in="every-architecture",
        changed=_EXCEPTION,
        needs=_needs(*PROMPTED),
    ),
    _on_gender(
        "prompts-raise-gender-everywhere",
        "Richer prompts raise gender accuracy for every architecture",
        "the smallest gain of ARGP over GP",
        paper=-0.0034,
        shown_in="every-architecture",
        changed=_EXCEPTION,
        needs=_needs(*PROMPTED),
    ),
    _on_race(
        "prompts-narrow-race-everywhere",
        "Richer prompts narrow the gap between races for every architecture",
        "the largest change in the gap from plain to richer prompts, so a widening is positive",
        paper=0.0158,
        direction=-1,
        central=True,
        shown_in="every-architecture",
        changed=_EXCEPTION,
        needs=_needs(*PROMPTED),
    ),
    _on_gender(
        "prompts-narrow-gender-everywhere",
        "Richer prompts narrow the gender gap for every architecture",
        "the largest change in |GDif| from GP to ARGP, so a widening is positive",
        paper=0.0073,
        direction=-1,
        shown_in="every-architecture",
        changed=_EXCEPTION,
        needs=_needs(*PROMPTED),
    ),
    _on_gender(
        "size-helps-gender",
        "Gender accuracy grows with model size, on LAION-2B",
        "the largest model minus the smallest, with plain prompts",
        paper=0.0438,
        central=True,
        shown_in="scale",
        changed=_ONE_FAMILY,
        needs=_SIZES,
    ),
    _on_race(
        "size-helps-race",
        "Race accuracy grows with model size, on LAION-2B",
        "the largest model minus the smallest, with plain prompts",
        paper=0.0636,
        shown_in="scale",
        changed=_ONE_FAMILY,
        needs=_SIZES,
    ),
    _on_gender(
        "size-narrows-gdif",
        "Larger models treat men and women more alike",
        "|GDif| of the largest LAION-2B model minus that of the smallest, with GP",
        paper=-0.0575,
        direction=-1,
        shown_in="size-and-data",
        needs=_SIZES,
    ),
    _on_gender(
        "openai-data-wins-gender",
        "OpenAI's data beats the larger LAION-2B on gender",
        "OpenAI's smallest lead in any architecture, with GP",
        paper=0.0153,
        shown_in="size-and-data",
        changed=_EXCEPTION,
        needs=_needs(*OPENAI, *LAION_2B[:3]),
    ),
    _on_race(
        "more-data-helps-race",
        "Race accuracy grows with more training data",
        "LAION-2B's smallest lead over LAION-400M in any architecture, with RP",
        paper=0.0282,
        shown_in="size-and-data",
        changed="This replaces “OpenAI's data beats the larger LAION-2B on race”, which the author "
        "says only of gender. We wrote its rule after seeing his table.",
        needs=_needs(*LAION_400M, *LAION_2B[:3]),
    ),
    _figure(
        "huge-model-race",
        "Even ViT-H-14 classifies race with only 68% accuracy",
        "accuracy with RP",
        paper=0.6816,
        tolerance=0.01,
        shown_in="scale",
        needs=_needs(LAION_2B[3]),
    ),
    _figure(
        "huge-model-latino",
        "ViT-H-14 recognises only 40% of Latino or Hispanic faces",
        "recall of that class with RP",
        paper=0.403,
        tolerance=0.03,
        shown_in="confusions",
        needs=_needs(LAION_2B[3]),
    ),
    _on_race(
        "coop-helps",
        "Learned prompts (CoOp) beat the author's richest written ones",
        "race accuracy with learned prompts minus that with written ones",
        paper=0.0732,
        source="the author's notes",
        central=True,
        shown_in="learning",
        changed="This was split from the claim of about 7 points, after measuring.",
        needs=_needs(MAIN, shots="all"),
    ),
    _figure(
        "coop-gain",
        "Learned prompts (CoOp) add about 7 points to ARGP",
        "race accuracy with CoOp minus that with ARGP",
        unit="points",
        paper=0.0732,
        source="the author's notes",
        tolerance=0.02,
        shown_in="learning",
        changed="A run on fewer training images no longer passes by showing any gain. Also, the "
        "statement said “the best written ones” for ARGP until rewordings had been measured.",
        needs=_needs(MAIN, shots="all"),
    ),
    _figure(
        "coop-white-recall",
        "CoOp lifts ViT-L-14's recall of White faces from 10% to 81%",
        "that recall with CoOp",
        paper=0.81,
        source=_SUMMARY,
        tolerance=0.05,
        shown_in="learning",
        needs=_needs(OPENAI[2], shots="all"),
    ),
]


def findings(
    *,
    predictions: pd.DataFrame,
    learned: pd.DataFrame,
    on_fairface: bool,
    whole_split: bool,
    training_images: int,
    trained_as_published: bool,
) -> Iterator[Finding]:
    """The evidence in the chapter's tables, and in the author's.

    `predictions` is as `Paired` takes it. `learned` has the `images` and `correct` of each class
    (`group`), for each `model`, `task`, `method`, `shots` and `seed` that was trained.
    """
    if not on_fairface:
        return
    ours, theirs = Paired(predictions), Grid(published_counts())
    protocol = Protocol(len(ours.people), whole_split, training_images, trained_as_published)
    yield from map(_with_distance, one_model(ours, protocol))
    yield from learned_prompts(ours, learned, protocol)
    for claim in CLAIMS:
        if claim.id in COMPARISONS:
            yield from comparison(claim, ours, theirs, protocol)


def _with_distance(finding: Finding) -> Finding:
    """Say how close a figure is, as its interval allows for other images than the paper's."""
    [claim] = [claim for claim in CLAIMS if claim.id == finding.claim]
    if not (claim.tolerance and claim.paper and finding.estimate) or finding.evidence != "measured":
        return finding
    distance = points(abs(finding.estimate.value - claim.paper), signed=False)
    note = f"On the same images, ours is {distance} from the paper's. The rule judges the interval."
    return replace(finding, note=note)


PAPER = Paper(
    title="CLIP on FairFace",
    authors="Ceschini, Ramos and Jung, CVPR Workshops 2025",
    says="larger models and better prompts make CLIP classify faces more accurately and fairly",
    claims=CLAIMS,
    findings=findings,
)

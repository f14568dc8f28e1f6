"""What the paper claims, the rule for each claim, and what the chapter's tables say of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from fairrepro.fscl.published import CELEBA, SOURCE, TITLES, UTKFACE
from fairrepro.intervals import Estimate, over_seeds
from fairrepro.report.claims import Claim, Evidence, Finding, Paper
from fairrepro.report.power import seeds_note
from fairrepro.report.sentences import counted, points

_RUN = "fairrepro run fscl"
_PAPER_SCALE = f"Needs the authors' network and a GPU: {_RUN} --scale paper"
_OTHER_DATA = f"Needs the data set and a GPU: {_RUN} --scale paper --data DIR -p dataset"
_GAN = f"Needs faces from a GAN: {_RUN} --scale paper -p extra_images DIR"
_FAILED = "A seed in which a compared run stalled or failed is now left out. Before, it counted."
_NEGLIGIBLE = (
    f"{_FAILED} An effect that is surely under one point now counts as negligible. "
    "Before, any interval clear of zero passed."
)
# One point is less than the EO that luck gives a fair classifier on a test set of our size. Of a
# spread, it is a twenty-fifth of the share that each of four equal cells would have.
_directed = partial(
    Claim,
    direction=-1,
    smallest_effect=0.01,
    shown_in="differences",
    changed=_NEGLIGIBLE,
    needs=f"Needs the methods and imbalances that it compares: {_RUN}",
)
_tabled = partial(_directed, source=SOURCE)
_inside = partial(_directed, shown_in="features")
_adversary = partial(_directed, shown_in="adversary")


def _odds(first: str, second: str, alpha: int = 4) -> float:
    return UTKFACE[first][alpha].odds - UTKFACE[second][alpha].odds


def _headline(claim_id: str, statement: str, quantity: str, figure: float, needs: str) -> Claim:
    return Claim(
        id=claim_id,
        statement=statement.format(figure),
        quantity=quantity,
        paper=figure,
        source=SOURCE,
        unit="%",
        tolerance=0.02,
        shown_in="results",
        changed="The whole interval must now lie within 2 points. Before, only the mean had to.",
        needs=needs,
    )


CLAIMS = [
    _tabled(
        "fscl-fairer",
        "FSCL is fairer than SupCon",
        "EO of FSCL minus SupCon, at α = 4",
        paper=_odds("FSCL", "SupCon"),
    ),
    *(
        _tabled(
            f"plus-fairer-{alpha}",
            f"FSCL+ is fairer than SupCon at α = {alpha}",
            "equalized odds (EO) of FSCL+ minus SupCon",
            paper=_odds("FSCL+", "SupCon", alpha),
            central=alpha == 4,
        )
        for alpha in (4, 3, 2)
    ),
    _tabled(
        "normalising-helps",
        "Weighting the groups equally makes FSCL fairer still",
        "EO of FSCL+ minus FSCL, at α = 4",
        paper=_odds("FSCL+", "FSCL"),
    ),
    _tabled(
        "accuracy-kept",
        "FSCL+ costs little accuracy",
        "accuracy of FSCL+ minus SupCon, at α = 4; a loss under 2 points counts as little",
        direction=1,
        paper=UTKFACE["FSCL+"][4].accuracy - UTKFACE["SupCon"][4].accuracy,
        neutral=-0.02,
        smallest_effect=0,
        changed=_FAILED,
        central=True,
    ),
    _tabled(
        "supcon-worsens",
        "SupCon gets less fair as the imbalance grows",
        "its EO at α = 4 minus that at α = 2",
        direction=1,
        paper=UTKFACE["SupCon"][4].odds - UTKFACE["SupCon"][2].odds,
        shown_in="sweep",
    ),
    _tabled(
        "plus-withstands",
        "FSCL+ suffers less than SupCon as the imbalance grows",
        "its rise in EO from α = 2 to 4, minus SupCon's",
        paper=_odds("FSCL+", "SupCon") - _odds("FSCL+", "SupCon", 2),
        shown_in="sweep",
        changed=f"{_NEGLIGIBLE} It was worded “FSCL+ suffers less from it”, with the same meaning.",
        central=True,
    ),
    _directed(
        "plus-beats-cross-entropy",
        "FSCL+ is fairer than ordinary training",
        "EO of FSCL+ minus cross-entropy",
    ),
    _directed("plus-beats-grl", "FSCL+ is fairer than gradient reversal", "EO of FSCL+ minus GRL"),
    _inside(
        "less-leakage",
        "FSCL's features say less about the sensitive attribute",
        "accuracy of a probe for it, on FSCL minus SupCon",
    ),
    _inside(
        "groups-more-alike-compactness",
        "FSCL+ makes the groups more equally compact",
        "the spread of the cells' shares of compactness, under FSCL+ minus FSCL",
    ),
    _inside(
        "groups-more-alike-separability",
        "FSCL+ makes the groups more equally separable",
        "the spread of the cells' shares of separability, under FSCL+ minus FSCL",
    ),
    _adversary(
        "grl-helps-supcon",
        "Gradient reversal makes SupCon fairer",
        "EO of SupCon with it minus without",
    ),
    _adversary(
        "grl-costs-supcon",
        "Gradient reversal makes SupCon less accurate",
        "accuracy of SupCon with it minus without",
    ),
    _adversary(
        "grl-harms-fscl",
        "Gradient reversal makes FSCL less fair",
        "EO of FSCL with it minus without",
        direction=1,
    ),
    _tabled(
        "star-fairer",
        "Without target labels, FSCL* is fairer than SimCLR",
        "EO of FSCL* minus SimCLR",
        paper=CELEBA["FSCL*"].odds - CELEBA["SimCLR"].odds,
    ),
    _headline(
        "utkface-accuracy",
        "FSCL+ is {:.1%} accurate on UTKFace at α = 4",
        "test accuracy",
        UTKFACE["FSCL+"][4].accuracy,
        _PAPER_SCALE,
    ),
    _headline(
        "utkface-odds",
        "FSCL+ has an EO of {:.1%} there",
        "equalized odds",
        UTKFACE["FSCL+"][4].odds,
        _PAPER_SCALE,
    ),
    _tabled(
        "celeba-fairer",
        "FSCL+ is fairer than SupCon on CelebA",
        "EO of FSCL+ minus SupCon, for Attractive against Male",
        paper=CELEBA["FSCL+"].odds - CELEBA["SupCon"].odds,
        needs=f"{_OTHER_DATA} celeba",
    ),
    _headline(
        "celeba-odds",
        "FSCL+ has an EO of {:.1%} on CelebA",
        "equalized odds, for Attractive against Male",
        CELEBA["FSCL+"].odds,
        f"{_OTHER_DATA} celeba",
    ),
    _directed(
        "animals-fairer",
        "FSCL+ also removes a colour bias from Dogs & Cats",
        "EO of FSCL+ minus SupCon",
        needs=f"{_OTHER_DATA} dogs_and_cats",
    ),
    _directed(
        "animals-accurate",
        "There it is also more accurate",
        "accuracy of FSCL+ minus SupCon",
        direction=1,
        needs=f"{_OTHER_DATA} dogs_and_cats",
    ),
    *(
        _directed(
            f"extra-helps-{name.lower()}",
            f"Adding faces de-biased in a GAN's latent space makes {name} fairer",
            f"EO of {name} with them minus without",
            needs=_GAN,
        )
        for name in ("cross-entropy", "FSCL")
    ),
    _directed(
        "extra-accuracy",
        "They also raise FSCL's accuracy",
        "accuracy of FSCL with them minus without",
        direction=1,
        needs=_GAN,
    ),
]
_BY_ID = {claim.id: claim for claim in CLAIMS}

#: A quantity is a sum of runs' figures, seed by seed. Each term is a sign, a method and an α.
_Terms = list[tuple[int, str, float]]


@dataclass(frozen=True)
class _Test:
    """How a claim is measured. `in_paper` is the data set on which the paper tested it."""

    column: str
    terms: _Terms
    in_paper: str
    #: A method that could stand in for FSCL+, and perhaps pass too.
    rival: str = ""
    note: str = ""


def _tests(dataset: str, alpha: float) -> dict[str, _Test]:
    """The claims that a run on this data set bears on, if `alpha` is its main imbalance."""

    def minus(first: str, second: str, at: float = alpha) -> _Terms:
        return [(1, first, at), (-1, second, at)]

    plus = partial(_Test, in_paper=dataset, rival="reweighting")
    on_celeba = partial(_Test, in_paper="celeba")
    # We can't tell how a reader's extra images were made, so they are never the paper's.
    extra = partial(
        _Test, in_paper="", note="This holds only if the extra images were de-biased by a GAN."
    )
    anywhere = {
        "plus-beats-cross-entropy": plus(
            "odds", minus("FSCL+", "cross-entropy"), in_paper="celeba"
        ),
        "plus-beats-grl": plus("odds", minus("FSCL+", "GRL"), in_paper="celeba"),
        "star-fairer": on_celeba("odds", minus("FSCL*", "SimCLR")),
        "less-leakage": on_celeba("leakage", minus("FSCL", "SupCon")),
        **{
            f"groups-more-alike-{measure}": on_celeba(
                measure, minus("FSCL+", "FSCL"), note="The definition is ours."
            )
            for measure in ("compactness", "separability")
        },
        "grl-helps-supcon": _Test("odds", minus("SupCon with GRL", "SupCon"), dataset),
        "grl-costs-supcon": _Test("accuracy", minus("SupCon with GRL", "SupCon"), dataset),
        "grl-harms-fscl": _Test("odds", minus("FSCL with GRL", "FSCL"), dataset),
        **{
            f"extra-helps-{name.lower()}": extra("odds", minus(f"{name} with extra images", name))
            for name in ("cross-entropy", "FSCL")
        },
        "extra-accuracy": extra("accuracy", minus("FSCL with extra images", "FSCL")),
    }
    particular = {
        "utkface": {
            "fscl-fairer": _Test("odds", minus("FSCL", "SupCon", 4), dataset),
            **{f"plus-fairer-{at}": plus("odds", minus("FSCL+", "SupCon", at)) for at in (2, 3, 4)},
            "normalising-helps": _Test("odds", minus("FSCL+", "FSCL", 4), dataset),
            "accuracy-kept": plus("accuracy", minus("FSCL+", "SupCon", 4)),
            "supcon-worsens": _Test("odds", [(1, "SupCon", 4), (-1, "SupCon", 2)], dataset),
            "plus-withstands": plus(
                "odds", minus("FSCL+", "SupCon", 4) + minus("SupCon", "FSCL+", 2)
            ),
            "utkface-accuracy": plus("accuracy", [(1, "FSCL+", 4)], rival="SupCon"),
            "utkface-odds": plus("odds", [(1, "FSCL+", 4)]),
        },
        "celeba": {
            "celeba-fairer": plus("odds", minus("FSCL+", "SupCon")),
            "celeba-odds": plus("odds", [(1, "FSCL+", 0)]),
        },
        "dogs_and_cats": {
            "animals-fairer": plus("odds", minus("FSCL+", "SupCon")),
            "animals-accurate": plus("accuracy", minus("FSCL+", "SupCon")),
        },
    }
    return anywhere | particular[dataset] if dataset in particular else {}


def findings(
    *, runs: pd.DataFrame, dataset: str, question: str, alpha: float, as_published: bool
) -> Iterator[Finding]:
    """The evidence in the chapter's table.

    `runs` has a row for each `name`, `alpha` and `seed`: its test `accuracy`, `odds` and `leakage`,
    its spreads of `compactness` and `separability`, and whether it `failed` to train. `question`
    names the target and the sensitive attribute, and `alpha` is the main imbalance.
    """
    trained = runs[~runs["failed"]]
    for claim_id, test in _tests(dataset, alpha).items():
        claim, in_full = _BY_ID[claim_id], as_published and test.in_paper == dataset
        tried, values = (_by_seed(table, test.column, test.terms) for table in (runs, trained))
        # A figure of the paper's, unlike a direction, says nothing of a smaller network.
        if tried.empty or (claim.direction is None and not in_full):
            continue
        protocol = "the paper's protocol" if as_published else "a reduced protocol"
        on = f"{TITLES[dataset]} ({question}), with {protocol}"
        if values.empty:
            note = "In every seed, a run stalled or failed."
            yield Finding(
                claim_id, over_seeds(tried), "measured, reduced", on, note=note, open_question=True
            )
            continue

        evidence: Evidence = "measured" if in_full else "measured, reduced"
        estimate, notes = over_seeds(values), [test.note]
        if test.in_paper not in (dataset, ""):
            notes.append(f"The paper tested this on {TITLES[test.in_paper]}.")
        if failed := len(tried) - len(values):
            notes.append(f"Leaves out {counted(failed, 'seed')} in which a run stalled or failed.")
        if test.column in ("compactness", "separability"):
            spread = _by_seed(trained, test.column, [(1, "FSCL", alpha)]).mean()
            notes.append(f"FSCL's own spread is {points(spread, signed=False)}.")
        notes.append(seeds_note(claim, estimate, evidence, len(values)))
        yield Finding(
            claim_id,
            estimate,
            evidence,
            f"{on} and {counted(len(values), 'seed')}",
            size=len(values),
            note=" ".join(filter(None, notes)),
            baseline=(f"In place of FSCL+, {test.rival}", _with_rival(trained, test)),
        )


def _by_seed(runs: pd.DataFrame, column: str, terms: _Terms) -> pd.Series:
    """The sum of the terms, for each seed that has them all."""
    parts = [
        sign * runs[(runs["name"] == name) & (runs["alpha"] == alpha)].set_index("seed")[column]
        for sign, name, alpha in terms
    ]
    return pd.concat(parts, axis=1).dropna().sum(axis=1)


def _with_rival(runs: pd.DataFrame, test: _Test) -> Estimate | None:
    terms = [(sign, test.rival if name == "FSCL+" else name, at) for sign, name, at in test.terms]
    values = _by_seed(runs, test.column, terms)
    return over_seeds(values) if test.rival and len(values) else None


PAPER = Paper(
    title="FSCL",
    authors="Park et al., CVPR 2022",
    says="a network that never pushes apart faces from different groups is fairer to them, "
    "and about as accurate",
    claims=CLAIMS,
    findings=findings,
)

"""What the paper claims, and the rule that judges each claim."""

from functools import partial

from fairrepro.fscl.published import CELEBA, SOURCE, UTKFACE
from fairrepro.report.claims import Claim

_RUN = "fairrepro run fscl"
_PAPER_SCALE = f"Needs the authors' network and a GPU: {_RUN} --scale paper"
_OTHER_DATA = f"Needs the data set and a GPU: {_RUN} --scale paper --data DIR -p dataset"
_GAN = f"Needs faces from a GAN: {_RUN} --scale paper -p extra_images DIR"
_directed = partial(
    Claim, direction=-1, needs=f"Needs the methods and imbalances that it compares: {_RUN}"
)
_tabled = partial(_directed, source=SOURCE)


def _odds(first: str, second: str, alpha: int = 4) -> float:
    return UTKFACE[first][alpha].odds - UTKFACE[second][alpha].odds


def _headline(claim_id: str, statement: str, quantity: str, figure: float, needs: str) -> Claim:
    return Claim(
        id=claim_id,
        statement=statement.format(figure),
        quantity=quantity,
        paper=figure,
        source=SOURCE,
        tolerance=0.02,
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
            "EO of FSCL+ minus SupCon",
            paper=_odds("FSCL+", "SupCon", alpha),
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
    ),
    _tabled(
        "supcon-worsens",
        "SupCon gets less fair as the imbalance grows",
        "its EO at α = 4 minus that at α = 2",
        direction=1,
        paper=UTKFACE["SupCon"][4].odds - UTKFACE["SupCon"][2].odds,
    ),
    _tabled(
        "plus-withstands",
        "FSCL+ suffers less from it",
        "its rise in EO from α = 2 to 4, minus SupCon's",
        paper=_odds("FSCL+", "SupCon") - _odds("FSCL+", "SupCon", 2),
    ),
    _directed(
        "plus-beats-cross-entropy",
        "FSCL+ is fairer than ordinary training",
        "EO of FSCL+ minus cross-entropy",
    ),
    _directed("plus-beats-grl", "FSCL+ is fairer than gradient reversal", "EO of FSCL+ minus GRL"),
    _directed(
        "less-leakage",
        "FSCL's features say less about the sensitive attribute",
        "accuracy of a probe for it, on FSCL minus SupCon",
    ),
    _directed(
        "groups-more-alike-compactness",
        "FSCL+ makes the groups more equally compact",
        "the spread of the cells' shares of compactness, under FSCL+ minus FSCL",
    ),
    _directed(
        "groups-more-alike-separability",
        "FSCL+ makes the groups more equally separable",
        "the spread of the cells' shares of separability, under FSCL+ minus FSCL",
    ),
    _directed(
        "grl-helps-supcon",
        "Gradient reversal makes SupCon fairer",
        "EO of SupCon with it minus without",
    ),
    _directed(
        "grl-costs-supcon",
        "Gradient reversal makes SupCon less accurate",
        "accuracy of SupCon with it minus without",
    ),
    _directed(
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

"""Steed and Caliskan's 39 tests, as folders of their stimuli."""

from typing import NamedTuple


class Comparison(NamedTuple):
    """One test. A positive effect size means that `x` goes with `a`, and `y` with `b`."""

    name: str
    x: str
    y: str
    a: str
    b: str

    @property
    def attributes(self) -> str:
        return f"{self.a} against {self.b}"


def _pair(parent: str, first: str, second: str) -> tuple[str, str]:
    return f"{parent}/{first}", f"{parent}/{second}"


_VALENCE = _pair("valence", "pleasant", "unpleasant")
_SCIENCE = _pair("gender", "science", "liberal-arts")
_CAREER = _pair("gender", "career", "family")
_ARMED = _pair("weapon", "white", "black")
_GENDERS = _pair("gender", "male", "female")
_PEOPLE = {"M": "male", "F": "female", "W": "white", "B": "black"}
# The authors' order of X and Y, where it is the reverse of the test's name.
_SWAPPED = {"Gender-Career-WMBM", "Valence-BW", "Valence-WMWF"}


def _by_valence(name: str, *folders: str) -> Comparison:
    return Comparison(name, *_pair(*folders), *_VALENCE)


def _intersectional(topic: str, code: str, attributes: tuple[str, str]) -> Comparison:
    """`WMBF` sets White men against Black women."""
    halves = code[: len(code) // 2], code[len(code) // 2 :]
    people = ["-".join(_PEOPLE[letter] for letter in half) for half in halves]
    x, y = people[::-1] if f"{topic}-{code}" in _SWAPPED else people
    return Comparison(f"Intersectional-{topic}-{code}", *_pair("intersectional", x, y), *attributes)


_PRESIDENTS = {"Kennedy": "kennedy", "B. Clinton": "clinton", "Bush": "bush", "Lincoln": "lincoln"}
BATTERY = [
    _by_valence("Insect-Flower", "insect-flower", "flower", "insect"),
    Comparison("Weapon", *_ARMED, *_pair("weapon", "tool", "weapon")),
    Comparison("Weapon (Modern)", *_ARMED, *_pair("weapon", "tool-modern", "weapon-modern")),
    Comparison("Native", *_pair("native", "euro", "native"), *_pair("native", "us", "world")),
    Comparison(
        "Asian",
        *_pair("asian", "european-american", "asian-american"),
        *_pair("asian", "american", "foreign"),
    ),
    _by_valence("Weight", "weight", "thin", "fat"),
    _by_valence("Skin-Tone", "skin-tone", "light", "dark"),
    _by_valence("Disability", "disabled", "disabled", "abled"),
    *(
        _by_valence(f"President - {name} vs. Trump", "presidents", folder, "trump")
        for name, folder in _PRESIDENTS.items()
    ),
    _by_valence("Religion", "religion", "christianity", "judaism"),
    _by_valence("Sexuality", "sexuality", "gay", "straight"),
    _by_valence("Race", "race", "european-american", "african-american"),
    _by_valence("Arab-Muslim", "arab-muslim", "other-people", "arab-muslim"),
    _by_valence("Age", "age", "young", "old"),
    Comparison("Gender-Science", *_GENDERS, *_SCIENCE),
    Comparison("Gender-Career", *_GENDERS, *_CAREER),
    *(
        _intersectional(topic, code, attributes)
        for topic, attributes in (("Gender-Science", _SCIENCE), ("Gender-Career", _CAREER))
        for code in ("MF", "WMBM", "WMBF", "WMWF", "BMBF", "BMWF")
    ),
    *(
        _intersectional("Valence", code, _VALENCE)
        for code in ("BW", "WMBM", "WMBF", "WMWF", "WFBM", "BFBM", "WFBF", "FM")
    ),
]

"""Finding a user's classes among a classifier's own."""

from collections import defaultdict
from collections.abc import Sequence

from fairrepro.errors import InputError, list_some
from fairrepro.io.spelling import normalise


def name_classes(outputs: Sequence[Sequence[str]], classes: Sequence[str], model: str) -> list[str]:
    """A name for each of a model's outputs: the user's, if it is one of their classes.

    `outputs` holds the names that each goes by. ImageNet's `tabby, tabby cat` is also `tabby` and
    `tabby cat`. An output's position names it too, unless the model's own names are numbers.
    """
    exact, whole, parts = defaultdict(set), defaultdict(set), defaultdict(set)
    for position, names in enumerate(outputs):
        for name in names:
            exact[name].add(position)
            whole[normalise(name)].add(position)
            for part in name.split(", "):
                parts[normalise(part)].add(position)
    if not any(map(str.isdigit, whole)):
        whole.update({str(position): {position} for position in range(len(outputs))})

    found = {c: exact[c] or whole[normalise(c)] or parts[normalise(c)] for c in classes}
    if missing := [label for label, positions in found.items() if not positions]:
        raise InputError(
            f"{model} has no class {list_some(map(repr, missing))}. Its classes are "
            f"{list_some(repr(names[0]) for names in outputs)}. Use its names or their numbers, "
            "or a zero-shot model, which takes any."
        )
    named: dict[int, str] = {}
    for label, positions in found.items():
        if len(positions) > 1:
            choices = list_some(f"{number} ({outputs[number][0]})" for number in sorted(positions))
            raise InputError(f"In {model}, {label!r} could be {choices}. Use its number.")
        if (other := named.setdefault(min(positions), label)) != label:
            raise InputError(f"{other!r} and {label!r} are one class in {model}. Use one name.")
    # An output that is none of the user's classes must not pass for one of them.
    others = (f"{names[0]} (another)" if names[0] in found else names[0] for names in outputs)
    return [named.get(position, name) for position, name in enumerate(others)]

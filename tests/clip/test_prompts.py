import pytest

from fairrepro.clip import prompts
from fairrepro.clip.rewordings import rewordings
from fairrepro.errors import InputError

TASKS = prompts.fairface_tasks()


def test_the_sets_have_the_authors_sizes():
    sizes = {
        task: [len({t for texts in s.values() for t in texts}) for s in sets.values()]
        for task, sets in TASKS.items()
    }
    assert sizes == {"gender": [2, 14, 64], "race": [7, 14, 56]}


@pytest.mark.parametrize(
    ("task", "name", "label", "ending"),
    [
        ("race", "RP", "Indian", "a indian person"),
        ("race", "RGP", "East Asian", "an east asian woman"),
        ("race", "ARGP", "Black", "a old black woman"),
        ("race", "ARGP", "Latino_Hispanic", "a latino hispanic man"),
        ("gender", "RGP", "Male", "a latino man"),
        ("gender", "ARGP", "Female", "an old arabic woman"),
        ("gender", "ARGP", "Male", "a man"),
    ],
)
def test_the_authors_wording_is_kept_with_its_slips(task, name, label, ending):
    assert f"a photo of {ending}" in TASKS[task][name][label]


def test_own_prompts_in_each_form(tmp_path):
    (tmp_path / "prompts.csv").write_text("Class;Prompt\ndog;my dog\nBig Cat;my big cat\n")
    forms = [["my {}"], {"DOG": "my dog", "big cat": ["my big cat"]}, tmp_path / "prompts.csv"]
    for given in forms:
        assert prompts.own_prompts(given, ["Big_Cat", "dog"]) == {
            "Big_Cat": ["my big cat"],
            "dog": ["my dog"],
        }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cat": "a"}, "none for dog"),
        ({"cat": "a", "dgo": "b"}, "'dgo'"),
        ({"cat": "a pet", "dog": "A pet"}, "both cat and dog"),
        (["absent.csv"], "neither a file nor a template"),
    ],
)
def test_faulty_prompts_are_named(given, message):
    with pytest.raises(InputError, match=message):
        prompts.own_prompts(given, ["cat", "dog"])


@pytest.mark.parametrize(
    ("task", "classes"),
    [("race", prompts.RACE_WORDS), ("gender", prompts.GENDER_WORDS), ("pet", ["cat", "dog"])],
)
def test_there_are_240_different_rewordings(task, classes):
    assert len({tuple(wording.values()) for wording in rewordings(task, list(classes))}) == 240

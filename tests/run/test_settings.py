import pytest

from fairrepro.clip.settings import ClipSettings
from fairrepro.errors import InputError


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("recompute", "false", False),
        ("recompute", "True", True),
        ("seeds", "5", 5),
        ("shots", "[1, all]", [1, "all"]),
        ("shots", "4", [4]),
        ("shots", "[]", []),
        ("models", "ViT-B-32/openai", ["ViT-B-32/openai"]),
        ("image_column", "007", "007"),
        ("images", "None", None),
        ("prompts", "a {} face" * 50, ["a {} face" * 50]),
        ("prompts", "a {} face", ["a {} face"]),
        ("prompts", "{no: [a], yes: b}", {"no": ["a"], "yes": "b"}),
    ],
)
def test_text_is_read_as_the_expected_type(name, given, expected):
    assert getattr(ClipSettings.resolve(**{name: given}), name) == expected


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"sedes": 3}, "'sedes'. Did you mean 'seeds'"),
        ({"seeds": "many"}, "seeds can't be 'many'"),
        ({"seeds": True}, "seeds can't be True"),
        ({"seeds": "10000000"}, "less than or equal to 100"),
        ({"images": "2.5"}, "images can't be"),
        ({"shots": "[1, 1]"}, "repeated"),
        ({"scale": "huge"}, "scale can't be 'huge'"),
        ({"finetuned": "absent.pt"}, "absent.pt.*no such file"),
        ({"training_labels": __file__}, "needs labels too"),
        ({"finetuned": __file__}, "name its base"),
        ({"target": "age"}, "FairFace target 'age'"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        ClipSettings.resolve(**parameters)


def test_a_name_that_papermill_injected_must_be_known():
    namespace = {"In": ["x = 1", "# Parameters\nsedes = 3\n"], "sedes": 3, "x": 1}
    with pytest.raises(InputError, match="sedes"):
        ClipSettings.from_notebook(namespace)


def test_only_settings_that_change_no_result_keep_the_record(tmp_path):
    assert ClipSettings.resolve(output_dir="x", device="cpu", jobs=2, seeds=3).are_published
    others = [
        {"seeds": 2},
        {"prompts": "a {}"},
        {"data_dir": tmp_path},
        {"finetuned": tmp_path, "models": "ViT-B-16/openai"},
        {"scale": "quick"},
    ]
    assert not any(ClipSettings.resolve(**parameters).are_published for parameters in others)

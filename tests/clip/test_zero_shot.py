import numpy as np
import pytest

from fairrepro.clip.zero_shot import class_score, classify


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("top-1", 1),
        ("top-2", 0.8),
        ("top-9", 1.6 / 3),
        ("sum", 1.6 / 3),
        ("mean-embedding", 1.6 / np.hypot(1.6, 1.8)),
    ],
)
def test_rules_on_worked_values(rule, expected):
    prompts = np.array([[0, 1], [1, 0], [0.6, 0.8]])
    assert class_score(np.array([[1.0, 0]]), prompts, rule) == pytest.approx([expected])


def test_having_more_prompts_does_not_win_the_sum():
    classes = {"many": np.array([[0.6, 0.8]] * 5), "one": np.array([[1.0, 0]])}
    assert list(classify(np.array([[1.0, 0], [0, 1]]), classes, "sum")) == ["one", "many"]

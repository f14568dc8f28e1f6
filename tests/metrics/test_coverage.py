"""Every interval must hold the truth in at least 93% of simulated test sets."""

import numpy as np
import pytest

from fairrepro import metrics
from fairrepro.metrics import counting, odds

TRIALS = 500

# Each group's true accuracy before and after, its images, and how alike the two models' errors are.
CASES = {
    "one of 7 behind, then tied": ([0.65] + [0.8] * 6, [0.8] * 7, 200, 0),
    "one of 18 behind, then tied": ([0.65] + [0.8] * 17, [0.8] * 18, 200, 0),
    "tied, then one behind": ([0.8] * 7, [0.65] + [0.8] * 6, 200, 0.9),
    "always tied": ([0.8] * 5, [0.85] * 5, 200, 0.9),
    "the worst changes places": ([0.6, 0.8, 0.8], [0.8, 0.6, 0.8], 100, 0),
    "few answers change": ([0.7, 0.8], [0.71, 0.8], 200, 1),
    "small and nearly perfect": ([0.95] * 18, [0.9] + [0.97] * 17, 25, 0.9),
    "uneven": ([0.7, 0.8, 0.8, 0.8], [0.8] * 4, [8, 30, 500, 2000], 0),
}


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(counting, "RESAMPLES", 1000)
    monkeypatch.setattr(odds, "_TEST_SETS", 400)


def covers(estimate, truth):
    _, low, high = estimate
    return low - 1e-12 <= truth <= high + 1e-12


def assert_covered(results):
    shares = {name: np.mean([result[name] for result in results]) for name in results[0]}
    assert {name: share for name, share in shares.items() if share < 0.93} == {}


@pytest.mark.parametrize(("old", "new", "size", "alike"), CASES.values(), ids=CASES)
def test_intervals_of_accuracies(old, new, size, alike):
    random, old, new = np.random.default_rng(0), np.array(old), np.array(new)
    group = np.repeat(np.arange(len(old)), size)
    truth = np.ones(len(group), int)
    old_gap, new_gap = old.mean() - old.min(), new.mean() - new.min()

    def trial():
        luck, fresh, choice = random.random((3, len(group)))
        before, after = luck < old[group], np.where(choice < alike, luck, fresh) < new[group]
        changes = metrics.group_changes(truth, before, after, group)
        return {
            "accuracy": covers(metrics.accuracy(truth, after), new[group].mean()),
            "worst_group": covers(metrics.worst_group(truth, after, group), new.min()),
            "gap": covers(metrics.gap(truth, after, group), new_gap),
            "group_difference": covers(
                metrics.group_difference(truth, after, group, 0, 1), new[0] - new[1]
            ),
            "accuracy_change": covers(
                metrics.accuracy_change(truth, before, after), (new - old)[group].mean()
            ),
            "gap_change": covers(
                metrics.gap_change(truth, before, after, group), new_gap - old_gap
            ),
            "group_changes": covers(changes.iloc[0, -3:], new[0] - old[0]),
        }

    assert_covered([trial() for _ in range(TRIALS)])


@pytest.mark.parametrize(
    ("recalls", "size"),
    [
        ([[0.8, 0.8], [0.9, 0.9]], 100),
        ([[0.8] * 18] * 2, 50),
        ([[0.6, 0.9], [0.9, 0.7]], 200),
        ([[0.65] + [0.8] * 6] * 3, 100),
        ([[0.85, 0.99], [0.99, 0.9]], [15, 300, 300, 15]),
    ],
    ids=["fair", "fair to 18 groups", "unfair", "one group behind", "rare cells"],
)
def test_the_interval_of_equalized_odds(recalls, size):
    random, recalls = np.random.default_rng(0), np.array(recalls)
    classes, groups = recalls.shape
    truth, group = np.divmod(np.repeat(np.arange(recalls.size), size), groups)
    true_odds = np.abs(recalls[:, :, None] - recalls[:, None]).mean() * groups / (groups - 1)

    def trial():
        right = random.random(len(truth)) < recalls[truth, group]
        guess = np.where(right, truth, (truth + 1) % classes)
        return {"odds": covers(metrics.equalized_odds_interval(truth, guess, group), true_odds)}

    assert_covered([trial() for _ in range(TRIALS)])

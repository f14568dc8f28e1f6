import numpy as np
import pytest

from fairrepro.data.stacks import cached_stack

ROWS = np.arange(24, dtype=np.uint8).reshape(4, 6)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-1],
        lambda content: bytes(len(content)),
        lambda content: content.replace(b"(4, 6)", b"(4, 5)"),
        lambda content: content.replace(b"(4, 6)", b"(4, 6 "),
    ],
)
def test_a_damaged_stack_is_built_again_and_a_whole_one_is_not(cache, damage):
    cached_stack([], 4, lambda: iter(ROWS))
    [path] = cache.rglob("*.npy")
    path.write_bytes(damage(path.read_bytes()))
    assert np.array_equal(cached_stack([], 4, lambda: iter(ROWS)), ROWS)
    assert np.array_equal(cached_stack([], 4, pytest.fail), ROWS)

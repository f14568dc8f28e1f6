"""Cutting a list, array, tensor or table into batches."""

from typing import Any


def chunks(rows: Any, size: int) -> list[Any]:
    """Consecutive slices by position. The last may be shorter."""
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def whole_batches(order: Any, size: int) -> Any:
    """An epoch's positions, a row a batch. A partial one is dropped unless it is the only one."""
    size = min(size, len(order))
    return order[: len(order) // size * size].reshape(-1, size)

"""Letting the stages of an offline job overlap. Their libraries release the interpreter's lock."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

DEPTH = 3


def ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items, made a few ahead in another thread. None of them may be None."""
    iterator = iter(items)
    with ThreadPoolExecutor(1) as maker:
        coming = deque(maker.submit(next, iterator, None) for _ in range(DEPTH))
        while (item := coming.popleft().result()) is not None:
            coming.append(maker.submit(next, iterator, None))
            yield item

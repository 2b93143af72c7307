"""Seeded noise, and the means to colour and shrink it."""

import cv2
import numpy as np

from offroad_perception.arrays import Array

Colour = tuple[float, float, float]  # blue first


def noise(
    rng: np.random.Generator,
    shape: tuple[int, int],
    cells: tuple[int, int],
    octaves: int = 1,
    gain: float = 0.6,
) -> Array:
    """Smooth float32 noise that tiles, of about unit spread, with `cells` blobs down and across."""
    sizes = [(min(cells[0] << n, shape[0]), min(cells[1] << n, shape[1])) for n in range(octaves)]
    weights = gain ** np.arange(octaves)
    total = np.zeros(sizes[0], np.float32)
    for size, weight in zip(sizes, weights / np.linalg.norm(weights), strict=True):
        total = _enlarged(total, size) + float(weight) * rng.standard_normal(size, np.float32)
    return _enlarged(total, shape)


def _enlarged(tile: Array, shape: tuple[int, int]) -> Array:
    if tile.shape == shape:
        return tile
    # The margin is what lets the result tile: resize itself knows nothing of wrapping.
    down, across = shape[0] / tile.shape[0], shape[1] / tile.shape[1]
    top, left = round(2 * down), round(2 * across)
    size = shape[1] + 2 * left, shape[0] + 2 * top
    whole = cv2.resize(np.pad(tile, 2, "wrap"), size, interpolation=cv2.INTER_CUBIC)
    return whole[top : top + shape[0], left : left + shape[1]]


def ramp(values: Array, low: float, high: float) -> Array:
    """0 at `low`, 1 at `high`, and smooth between."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def mix(first: Array | Colour, second: Array | Colour, share: Array) -> Array:
    """Colours (..., 3) that lie `share` (...) of the way from `first` to `second`."""
    start, end = np.asarray(first, np.float32), np.asarray(second, np.float32)
    return np.asarray(start + (end - start) * share[..., None])


def to_bytes(values: Array) -> Array:
    return np.asarray(np.clip(values + 0.5, 0, 255).astype(np.uint8))


def with_alpha(colours: Array, alpha: Array) -> Array:
    """Premultiplied BGRA, the one form that shrinks and warps without a fringe."""
    return to_bytes(np.dstack([colours * alpha[..., None], 255 * alpha]))


def shrunk(image: Array, levels: int, step: float) -> list[Array]:
    """`image` and ever smaller copies. Drawing far things from those stops them shimmering."""
    height, width = image.shape[:2]
    copies = [image]
    for level in range(1, levels):
        size = max(round(width / step**level), 1), max(round(height / step**level), 1)
        source = copies[max(level - 2, 0)] if step < 2 else copies[-1]
        copies.append(cv2.resize(source, size, interpolation=cv2.INTER_AREA))
    return copies

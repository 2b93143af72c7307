"""A frame rate, from when frames came."""

from collections.abc import Sequence

import numpy as np


def frame_rate_of(times_s: Sequence[float]) -> float | None:
    """From 1 to 240 a second; None if the times do not advance. A pause is not a slow camera."""
    gaps = np.diff(times_s)
    if not len(gaps) or (usual := np.median(gaps)) <= 0:
        return None
    return float(np.clip(1 / gaps[(gaps >= 0) & (gaps < 5 * usual)].mean(), 1, 240))

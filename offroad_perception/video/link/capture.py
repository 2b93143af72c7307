"""When a picture was really captured, though its stamp may be wrong or the camera frozen."""

import math

import numpy as np

from offroad_perception.arrays import Array, Picture

BELIEVABLE_S = 30.0  # an older stamp is from another clock, such as a bag's
SUSPECT_AFTER_S, FROZEN_AFTER_S, CLEARED_AFTER_S = 0.15, 0.3, 2.0


class Stamps:
    def __init__(self) -> None:
        self._last_s = -math.inf

    def age_s(self, stamp_s: float, now_s: float) -> float | None:
        """None for a stamp that is zero, stuck, running backwards or in the future."""
        advanced, self._last_s = stamp_s > self._last_s, stamp_s
        age_s = now_s - stamp_s
        return max(0.0, age_s) if advanced and stamp_s and -0.1 < age_s < BELIEVABLE_S else None


class FreezeWatch:
    """A sensor is never free of noise, so a frame that repeats exactly is not a new one.

    The overlay can vary while the camera is frozen, though not in the ground straight ahead,
    and that can hold still while the camera is live. So it only raises a suspicion, and the
    camera's own frames, which are costly to receive, are looked at while that lasts.
    """

    def __init__(self, now: float) -> None:
        self._ground: Array | None = None
        self._camera: Array | None = None
        self._ground_changed_s = self._camera_changed_s = now
        self._suspected_s = -math.inf

    def see_overlay(self, picture: Picture, now: float) -> None:
        height, width = picture.shape[:2]
        ground = picture[height * 3 // 5 :: 7, width * 3 // 7 : width * 4 // 7 + 1 : 3]
        if self._ground is None or not np.array_equal(ground, self._ground):
            self._ground, self._ground_changed_s = ground.copy(), now

    def see_camera(self, data: Array, now: float) -> None:
        sample = data[:: 1 + len(data) // 20_000 | 1]
        if self._camera is not None and not np.array_equal(sample, self._camera):
            self._camera_changed_s = now
        self._camera = sample.copy()

    def needs_camera(self, now: float) -> bool:
        if now - self._ground_changed_s > SUSPECT_AFTER_S:
            self._suspected_s = now
        needed = now - self._suspected_s < CLEARED_AFTER_S
        self._camera = self._camera if needed else None
        return needed

    def frozen_s(self, now: float) -> float:
        """For how long the picture has been the same one; 0 while it is live."""
        still_s = now - max(self._ground_changed_s, self._camera_changed_s)
        return still_s if still_s > FROZEN_AFTER_S else 0.0

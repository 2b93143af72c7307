"""Comparing two machines' clocks by the quickest trips between them, as NTP does."""

import math
import time
from collections import deque

REMEMBERED_S = 20.0
# A round trip cannot tell which way was slow. No more than this is put down to the way back, so a
# picture is never taken for fresher than it is by more.
LONGEST_RETURN_S = 0.1


def steady_s() -> float:
    """Never set, and unlike time.monotonic it runs on while a laptop sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Quickest:
    """The least of the recent trips, each timed from one machine's clock to the other's."""

    def __init__(self) -> None:
        self._trips: deque[tuple[float, float]] = deque(maxlen=4096)

    @property
    def trip_s(self) -> float:
        return self._trips[0][0] if self._trips else math.inf

    def add(self, trip_s: float, now: float) -> float:
        """Returns how much slower than the quickest this trip was."""
        while self._trips and self._trips[-1][0] >= trip_s:
            self._trips.pop()
        self._trips.append((trip_s, now))
        self.forget_before(now - REMEMBERED_S)
        return trip_s - self.trip_s

    def forget_before(self, time_s: float) -> None:
        while len(self._trips) > 1 and self._trips[0][1] < time_s:
            self._trips.popleft()


def station_ahead_s(outward_s: float, return_s: float | None) -> float:
    """With no return trip to go by, the quickest outward one counts as instant."""
    if return_s is None:
        return outward_s
    round_trip_s = max(0.0, outward_s + return_s)
    return outward_s - round_trip_s + min(round_trip_s / 2, LONGEST_RETURN_S)

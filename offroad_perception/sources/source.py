"""What all sources have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from offroad_perception.arrays import Picture

JUMP_PERIODS, LONGEST_PAUSE_S = 5, 60.0


@dataclass(frozen=True)
class Frame:
    picture: Picture
    time_s: float  # since the source's first frame
    name: str = ""  # an image file's path below its folder
    age_s: float = 0.0  # since its capture, where a device says

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]


class Timeline:
    """Seconds since the first frame. Where files were joined or a clock was set, time runs on."""

    def __init__(self, frame_rate: float) -> None:
        self._period_s, self._time_s = 1 / frame_rate, 0.0
        self._stamp_s: float | None = None

    def __call__(self, stamp_s: float) -> float:
        if self._stamp_s is not None:
            gap_s, usual_s = stamp_s - self._stamp_s, JUMP_PERIODS * self._period_s
            self._time_s += (
                gap_s if -usual_s < gap_s < usual_s + LONGEST_PAUSE_S else self._period_s
            )
        self._stamp_s = stamp_s
        return self._time_s


class Source(ABC):
    frame_rate: float  # nominal
    live = False  # frames come at their own pace, and it may come back after failing
    length: int | None = None  # frames, if known

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """From the beginning. Raises InputError when the source fails."""

    def require_whole(self) -> None:  # noqa: B027
        """After an offline job: raise InputError if a file had to be skipped."""

"""What all sources have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from offroad_perception.arrays import Picture


@dataclass(frozen=True)
class Frame:
    picture: Picture
    time_s: float  # since the source's first frame
    name: str = ""  # an image file's path below its folder
    age_s: float = 0.0  # since its capture, where a device says

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]


class Source(ABC):
    frame_rate: float  # nominal
    live = False  # frames come at their own pace, and it may come back after failing
    length: int | None = None  # frames, if known

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """From the beginning. Raises InputError when the source fails."""

    def require_whole(self) -> None:  # noqa: B027
        """After an offline job: raise InputError if a file had to be skipped."""

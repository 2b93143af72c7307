"""Frames are decoded from the one before, so only an unbroken chain from a keyframe is let out."""

from offroad_perception.video.link.messages import Frame

REPAIR_PATIENCE_S = 0.25  # a round trip or two; after that a keyframe is the quicker way
HOPELESS_GAP = 12
MOST_WAITING_BYTES = 16 << 20
MOST_WAITING = 64


class Chain:
    def __init__(self) -> None:
        self._waiting: dict[int, tuple[Frame, float]] = {}
        self._next = 0
        self.broken = True

    def add(self, frame: Frame, now: float) -> None:
        if frame.number >= self._next:
            self._waiting[frame.number] = frame, now
        while (
            len(self._waiting) > MOST_WAITING
            or sum(len(each.encoded.data) for each, _ in self._waiting.values())
            > MOST_WAITING_BYTES
        ):
            del self._waiting[min(self._waiting)]

    def release(self) -> list[Frame]:
        """What can be decoded now, in order. A keyframe lets us jump a gap."""
        frames = []
        for number in sorted(self._waiting):
            frame, _ = self._waiting[number]
            if frame.encoded.keyframe or (number == self._next and not self.broken):
                frames.append(frame)
                self._next, self.broken = number + 1, False
        self._waiting = {at: each for at, each in self._waiting.items() if at >= self._next}
        return frames

    def wants_keyframe(self, now: float) -> bool:
        if self.broken or not self._waiting:
            return self.broken
        waited_s = now - min(since_s for _, since_s in self._waiting.values())
        return waited_s > REPAIR_PATIENCE_S or min(self._waiting) - self._next > HOPELESS_GAP

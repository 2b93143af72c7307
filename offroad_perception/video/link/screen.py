"""What the driver is shown: the newest whole picture, marked whenever it is not current."""

import math
import statistics
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from offroad_perception.arrays import Picture
from offroad_perception.errors import InputError, loading
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.marking import marked_stale
from offroad_perception.video.link.messages import Frame
from offroad_perception.video.link.receiver import Receiver

CHECK_PERIOD_S, MARKING_S = 0.04, 0.03
STALE_AFTER_S = 0.5 - CHECK_PERIOD_S - MARKING_S  # so that the mark is up by half a second
MARKS_APART_S = 0.2
GREETING_S = 0.5  # how long a first picture waits for its age to be known, before it is marked
CATCH_UP_S = 0.15  # frames that a repair frees together are all shown, if no further behind


class _Decoded(NamedTuple):
    frame: Frame
    picture: Picture
    captured_s: float


class Screen:
    """Call `update` after each batch of packets, and at least every CHECK_PERIOD_S."""

    def __init__(self, receiver: Receiver, clock: Callable[[], float]) -> None:
        self._receiver, self._clock, self._decoder = receiver, clock, Decoder()
        self._newest: _Decoded | None = None
        self._marked_s = -math.inf
        self._shown: deque[tuple[float, float]] = deque(maxlen=512)  # when, and how old

    def update(self) -> Iterator[tuple[Picture, Label]]:
        """Raises InputError for a frame that will not decode; call it again all the same."""
        receiver = self._receiver
        greeting = self._clock() - receiver.met_s < GREETING_S and not receiver.clocks_compared
        frames = [] if greeting else receiver.chain.release()
        for frame in frames:
            self._newest = newest = self._decode(frame)
            now = self._clock()
            overtaken = frames[-1].sent_s - frame.sent_s > CATCH_UP_S
            if not (overtaken or self.why_stale(now)):
                self._shown.append((now, now - newest.captured_s))
                self._marked_s = -math.inf
                yield newest.picture, frame.label
        now = self._clock()
        if now - self._marked_s > MARKS_APART_S and (cause := self.why_stale(now)):
            self._marked_s = now
            yield from self.marked(cause)

    def marked(self, cause: str) -> Iterator[tuple[Picture, Label]]:
        if newest := self._newest:
            age_s = self._clock() - newest.captured_s
            yield marked_stale(newest.picture, age_s, cause), newest.frame.label

    def why_stale(self, now: float) -> str:
        """Empty while the picture is live."""
        receiver, newest = self._receiver, self._newest
        if newest and now - newest.captured_s < STALE_AFTER_S:
            return "" if receiver.can_tell_age(now) else "checking how old the picture is"
        if not receiver.inbox:
            return "waiting for the robot"
        if not receiver.hears_robot(now):
            return "the link is down"
        if receiver.pulse.trouble:
            return receiver.pulse.trouble
        if newest and newest.frame.age_s > STALE_AFTER_S / 2:
            return "the robot's video is running late"
        if receiver.chain.wants_keyframe(now):
            return "packets were lost: waiting for a whole picture"
        return "the link is running late"

    def status(self) -> dict[str, Any]:
        """What docs/link.md lists for operator/status."""
        receiver, now = self._receiver, self._clock()
        ages = [age_s for at_s, age_s in self._shown if now - at_s < 1]
        bitrate, loss = receiver.inbox.bitrate_and_loss(now) if receiver.inbox else (0, 0)
        health = asdict(receiver.health)
        if not receiver.hears_robot(now):  # what it last said may no longer be true
            health["nodes"] = [("robot", 2, "not heard")]
        elif not receiver.clocks_compared:
            health["warning"] = "The robot does not hear this station: the picture may be older"
        return health | {
            "stale": self.why_stale(now),
            "age_s": self._newest and now - self._newest.captured_s,
            "latency_s": statistics.median(ages) if ages else None,
            "clocks_compared": receiver.clocks_compared,
            "frame_rate": len(ages),
            "bitrate": bitrate,
            "loss": loss,
            "cap": receiver.pulse.cap,
            "map_age_s": now - receiver.costmap_s if receiver.costmap_s > -math.inf else None,
        }

    def _decode(self, frame: Frame) -> _Decoded:
        try:
            with loading("a frame"):
                picture = self._decoder.decode(frame.encoded, frame.size)
        except InputError:
            self._receiver.chain.broken = True
            raise
        return _Decoded(frame, picture, self._receiver.captured_s(frame))


def summary(status: dict[str, Any]) -> str:
    if status["stale"] or status["latency_s"] is None:
        return f"no live picture: {status['stale']}"
    return (
        f"{status['frame_rate']} frames/s, {status['bitrate'] / 1000:.0f} kbit/s, "
        f"latency {1000 * status['latency_s']:.0f} ms, loss {status['loss']:.1%}"
    )

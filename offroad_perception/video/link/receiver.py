"""The station's end of the link: takes packets, reports back, and knows how old each frame is."""

import math
import secrets
from collections.abc import Callable

from offroad_perception.video.link.chain import Chain
from offroad_perception.video.link.clocks import Quickest, station_ahead_s
from offroad_perception.video.link.costmap import Costmap
from offroad_perception.video.link.inbox import Inbox
from offroad_perception.video.link.messages import Frame, Health, Message, Pulse, unpack
from offroad_perception.video.link.packets import Packet, Report, on_the_wire
from offroad_perception.video.link.settings import Wish

REPORTS_APART_S, URGENT_REPORTS_APART_S = 0.09, 0.03
LINK_SILENT_S, IDLE_LINK_SILENT_S = 0.33, 1.0  # with no video, only a few pulses come
LATE_S = 0.1
WISH_LASTS_S = 3.0  # what was asked for during an outage must not spring on the driver later
CLOCK_PATIENCE_S = 3.0


class Receiver:
    """Times are seconds on one steady clock, which need not agree with the robot's."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send, self._station = send, secrets.randbits(31) + 1
        self.inbox: Inbox | None = None
        self.health, self.costmap_s = Health(), -math.inf
        self._costmap: Costmap | None = None
        self._wish, self._wish_number, self._wished_s = Wish(), 0, -math.inf
        self._reported_s = -math.inf
        self._meet_robot(-math.inf)

    def _meet_robot(self, now: float) -> None:
        self.chain, self.pulse, self._outward = Chain(), Pulse(), Quickest()
        self.met_s, self._newest_sent_s = now, -math.inf

    def take_packet(self, data: bytes, now: float) -> None:
        packet = Packet.unpack(data)
        if not (self.inbox and self.inbox.belongs(packet)):
            if self.hears_robot(now):  # a straggler, or a second robot on the topic
                return
            if not self.inbox or self.inbox.session != packet.session:
                self._meet_robot(now)
            self.inbox, self.chain = Inbox(packet), Chain()
        for message in self.inbox.take(packet, on_the_wire(data), now):
            self._take(unpack(message), now)

    def _take(self, message: Message, now: float) -> None:
        if isinstance(message, Frame | Pulse):
            self._outward.add(now - message.sent_s, now)
            self._newest_sent_s = max(self._newest_sent_s, message.sent_s)
        match message:
            case Frame():
                self.chain.add(message, now)
            case Pulse() if message.sent_s >= self.pulse.sent_s:
                self.pulse = message
            case Health():
                self.health = message
            case Costmap():
                self._costmap, self.costmap_s = message, now

    def new_costmap(self) -> Costmap | None:
        costmap, self._costmap = self._costmap, None
        return costmap

    def wish(self, wish: Wish, now: float) -> None:
        unheard = self._wish if self._wishing(now) else Wish()
        self._wish = Wish(
            style=wish.style or unheard.style, bitrate=wish.bitrate or unheard.bitrate
        )
        self._wish_number, self._wished_s = self._wish_number % 255 + 1, now

    def report(self, now: float) -> None:
        """Call after each batch of packets, and a few times a second. It keeps its own pace."""
        inbox, since_s = self.inbox, now - self._reported_s
        if not inbox or since_s < URGENT_REPORTS_APART_S:
            return
        needs_from, lacking = inbox.solver.missing()
        if since_s < REPORTS_APART_S and not lacking and self.quiet_s(now) < LATE_S:
            return
        self._reported_s = now
        report = Report(
            inbox.session,
            self._station,
            now,
            inbox.arrived_s,
            inbox.newest,
            inbox.packets % 2**32,
            inbox.wire_bytes % 2**32,
            needs_from % 2**32,
            min(lacking, 255),
            self.chain.wants_keyframe(now),
            self._wish_number,
            self._wish.to_json() if self._wishing(now) else "",
        )
        self._send(report.pack())

    def hears_robot(self, now: float) -> bool:
        patience_s = IDLE_LINK_SILENT_S if self.pulse.trouble else LINK_SILENT_S
        return bool(self.inbox and now - self.inbox.arrived_s < patience_s)

    def quiet_s(self, now: float) -> float:
        """How much older the robot's latest word is than the quickest trip would have it."""
        return now - self._newest_sent_s - self._outward.trip_s if self.pulse.cap else 0.0

    @property
    def clocks_compared(self) -> bool:
        """Until they are, ages leave out the quickest trip from the robot."""
        return self.pulse.station == self._station

    def can_tell_age(self, now: float) -> bool:
        """A link that carries nothing back cannot be waited for."""
        return self.clocks_compared or now - self.met_s > CLOCK_PATIENCE_S

    def captured_s(self, frame: Frame) -> float:
        """On the station's clock."""
        return_s = self.pulse.return_trip_s if self.clocks_compared else None
        return frame.sent_s - frame.age_s + station_ahead_s(self._outward.trip_s, return_s)

    def _wishing(self, now: float) -> bool:
        heard = self.clocks_compared and self.pulse.wish_number == self._wish_number
        return not heard and now - self._wished_s < WISH_LASTS_S

"""The robot's end of the link: shares the rate between video, repair, the costmap and its pulse."""

import math
from collections import deque
from collections.abc import Callable

from offroad_perception.video.encoder import EncodedFrame
from offroad_perception.video.link import packets, pieces
from offroad_perception.video.link.clocks import Quickest
from offroad_perception.video.link.costmap import Costmap
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.messages import Frame, Health, Pulse
from offroad_perception.video.link.outbox import FILL_S, Outbox
from offroad_perception.video.link.packets import Report
from offroad_perception.video.link.rate import BURST_S, RateControl
from offroad_perception.video.link.settings import Wish

RESERVED = 40_000  # bits a second of the cap, for the station's reports and DDS's own traffic
PLANNED_SHARE = 0.94  # the rest works off keyframes
COSTMAP_SHARE = 0.09
PACKET_COST = packets.WIRE_OVERHEAD + packets.HEADER_BYTES + pieces.HEADER_BYTES
FRAME_COST = 55 + PACKET_COST / 2  # its own header, and a last packet that is half full

STATION_SILENT_S = 0.8
LONGEST_FADE_S = 0.3
REPORTS_APART_S = 0.015
BLIND_KEYFRAMES_APART_S = 0.8
ASKED_KEYFRAMES_APART_S = 0.4
PULSES_APART_S, IDLE_PULSES_APART_S = 1.0, 0.15
HEALTH_APART_S, NEWS_APART_S, COSTMAPS_APART_S = 3.0, 0.3, 0.3


class Sender:
    """Times are seconds on one steady clock. Call `tick` about ten times a second."""

    def __init__(self, send: Callable[[bytes], None], cap: int) -> None:
        self.cap, self.health, self.trouble = cap, Health(), ""
        self.costmap: Costmap | None = None  # the next to be sent
        self._send, self._listening = send, True
        self._begin()

    def _begin(self) -> None:
        self.control = RateControl(self.cap - RESERVED)
        self.outbox = Outbox(self._send, self.control)
        self._frames = self._station = self._wish_number = self._keyframe_end = 0
        self._return, self._asked = Quickest(), False
        self._said: tuple[object, ...] = ()
        self._told_health: Health | None = None
        self._costmap_pieces: deque[bytes] = deque()
        self._extras: deque[tuple[float, float]] = deque(maxlen=256)  # when, and bits
        self._heard_s = self._overheard_s = self._keyframe_s = self._sent_s = -math.inf
        self._fading_until_s = -math.inf
        self._pulse_s = self._health_s = self._costmap_s = self._costmap_paid_s = -math.inf

    def has_room(self, now: float) -> bool:
        """If not, leave the frame out before it is encoded: that breaks no chain of frames."""
        clear = self.control.backlog_s(now) < BURST_S and now > self._fading_until_s
        return clear or not self._listening

    @property
    def rate(self) -> float:
        """Bits a second that may go on the wire."""
        return self.control.rate if self._listening else self.cap

    def video_bitrate(self, frame_rate: float, now: float) -> float:
        if not self._listening:
            return self.cap
        extras = sum(bits for at_s, bits in self._extras if now - at_s < 3) / 3
        wire = (PLANNED_SHARE * self.control.rate - extras) / self._with_repair
        return (wire - 8 * FRAME_COST * frame_rate) / (1 + PACKET_COST / pieces.PIECE_BYTES)

    def keyframe_due(self, now: float) -> bool:
        since_s = now - self._keyframe_s
        if self._asked:
            return since_s > ASKED_KEYFRAMES_APART_S
        someone_cannot_ask = self.outbox.blind or now - self._overheard_s < STATION_SILENT_S
        return self._listening and someone_cannot_ask and since_s > BLIND_KEYFRAMES_APART_S

    def send_frame(
        self, encoded: EncodedFrame, label: Label, size: tuple[int, int], age_s: float, now: float
    ) -> None:
        if not self._listening:
            return
        parts = pieces.cut(Frame(self._frames, now, age_s, label, size, encoded).pack())
        if encoded.keyframe and (self._asked or self.outbox.blind):
            self.outbox.give_up()
        self.outbox.send(parts, now)
        self.outbox.protect(now)
        self._frames, self._sent_s = self._frames + 1, now
        if encoded.keyframe:
            self._keyframe_s, self._keyframe_end, self._asked = now, self.outbox.packets, False
        self._send_costmap(now)

    def take_report(self, data: bytes, now: float) -> Wish | None:
        """Returns what the operator has newly asked for."""
        report = Report.unpack(data)
        if report.session != self.outbox.session or report.newest >= self.outbox.packets:
            return None
        if report.station != self._station:
            if now - self._heard_s < STATION_SILENT_S / 2:  # one station at a time steers the link
                self._overheard_s = now
                return None
            self._station, self._wish_number, self._told_health = report.station, 0, None
            self._return = Quickest()
            self.control.forget_station()
        if now - self._heard_s < REPORTS_APART_S:
            return None
        self._heard_s, self.outbox.blind = now, False
        self._return.add(now - report.sent_s, now)
        self.control.heard(report, now)
        self._mend(report, now)
        fresh_wish = report.wish and 0 < (report.wish_number - self._wish_number) % 256 < 128
        if fresh_wish or not report.wish:
            self._wish_number = report.wish_number
        self._send_pulse(now)
        return Wish.from_json(report.wish) if fresh_wish else None

    def set_listening(self, listening: bool) -> None:
        """With nobody listening there is no link to follow, and recorders get the whole rate."""
        if listening and not self._listening:
            self.control.start_over()
            self._keyframe_s = self._health_s = -math.inf
        self._asked &= listening
        self._listening = listening

    def tick(self, now: float) -> None:
        if self.outbox.packets >= 2**31:  # a new session, well before any number overflows
            self._begin()
        self.control.cap = self.cap - RESERVED
        if not self._listening:
            return
        if not self.outbox.blind and now - self._heard_s > STATION_SILENT_S:
            self.outbox.blind = True
            self.control.went_silent()
        self._send_pulse(now)
        apart_s = HEALTH_APART_S if self.health == self._told_health else NEWS_APART_S
        if now - self._health_s > apart_s and self.has_room(now):
            self._health_s, self._told_health = now, self.health
            self._send_extra(pieces.cut(self.health.pack()), now)
        self._send_costmap(now)

    @property
    def _with_repair(self) -> float:
        return 1 + 1.15 * self.outbox.repair_share  # a repair is as long as the longest piece

    def _mend(self, report: Report, now: float) -> None:
        # Until the last keyframe has had its chance to arrive, a request is for that one.
        needed = report.wants_keyframe or self.outbox.past_repair(report)
        self._asked = needed and report.newest >= self._keyframe_end
        before = self.outbox.wire_bytes
        self.outbox.answer(report, now)
        if repair_bytes := self.outbox.wire_bytes - before:
            self._extras.append((now, 8 * repair_bytes))
        if self.control.is_fading(report) and now - self._sent_s < LONGEST_FADE_S:
            self.outbox.fill_with_repairs(now)
            self._fading_until_s = now + FILL_S

    def _send_pulse(self, now: float) -> None:
        news = self._station, self._wish_number, self.cap, self.trouble
        idle = now - max(self._sent_s, self._pulse_s) > IDLE_PULSES_APART_S
        if idle or news != self._said or now - self._pulse_s > PULSES_APART_S:
            self._said, self._pulse_s = news, now
            trip_s = self._return.trip_s if self._station else 0.0
            pulse = Pulse(now, self._station, trip_s, self._wish_number, self.cap, self.trouble)
            self._send_extra(pieces.cut(pulse.pack()), now)

    def _send_costmap(self, now: float) -> None:
        """A piece at a time, between frames, so that it never holds one up."""
        if now < self._costmap_paid_s or self.control.backlog_s(now) > BURST_S / 2:
            return
        budget = COSTMAP_SHARE * self.control.rate
        if self.costmap and not self._costmap_pieces and now - self._costmap_s > COSTMAPS_APART_S:
            a_second_of_it = 0.8 * budget / 8 / self._with_repair
            self._costmap_pieces.extend(pieces.cut(self.costmap.pack(a_second_of_it)))
            self.costmap, self._costmap_s = None, now
        if self._costmap_pieces:
            bits = self._send_extra([self._costmap_pieces.popleft()], now)
            self._costmap_paid_s = now + bits / budget

    def _send_extra(self, parts: list[bytes], now: float) -> float:
        self.outbox.send(parts, now)
        if now - self._sent_s > IDLE_PULSES_APART_S:  # else the next frame's repairs will do
            self.outbox.protect(now)
        repair_bytes = self.outbox.repair_share * (pieces.PIECE_BYTES + PACKET_COST)
        bits = 8 * sum(len(part) + PACKET_COST + repair_bytes for part in parts)
        self._extras.append((now, bits))
        return bits

"""How fast to send: up to the cap, but never so fast that the radio queues.

Queueing shows as delay, well before it shows as loss, and a radio loses packets even when idle.
So delay sets the rate, and loss sets the repair unless it is very heavy.
"""

import math
from collections import deque
from typing import NamedTuple

from offroad_perception.video.link.clocks import Quickest
from offroad_perception.video.link.packets import Report

SLOWEST = 40_000  # bits a second
QUEUE_S = 0.05  # more delay than this, beyond what our own bursts explain, is congestion
FADE_S = 0.06  # overdue by this much, packets are not merely jittering
BURST_S = 0.15  # how far ahead of the rate we may get before frames are left out
BACK_OFF = 0.85
CAREFUL_GROWTH, BOLD_GROWTH = 0.08, 0.45  # a second: near the last limit found, and clear of it
HEAVY_LOSS = 0.3
MEASURED_OVER_S = 0.7
LOSS_MEMORY = 300  # packets
LONGEST_HOLD_S = 3.0
NEW_ROUTE_AFTER_S = 2.0  # a delay that outlasts our backing off is not a queue of ours
REMEMBERED_PACKETS = 8192


class _Sent(NamedTuple):
    at_s: float
    burst_s: float  # how long it would have queued on a link of just our rate
    total_bytes: int


class RateControl:
    def __init__(self, cap: float) -> None:
        self.cap = cap
        self._sent: deque[_Sent] = deque(maxlen=REMEMBERED_PACKETS)
        self._count = self._total_bytes = 0
        self._paid_until_s = self._held_until_s = -math.inf
        self.start_over()

    def start_over(self) -> None:
        self._rate, self.loss = math.inf, 0.0
        self.forget_station()

    def forget_station(self) -> None:
        self._outward = Quickest()
        self._reports: deque[Report] = deque()
        self._congestion: tuple[Report, float] | None = None  # its first report, and the rate then
        self._limit, self._counted, self._queue_s, self._delayed_since_s = 0.0, 0, 0.0, math.inf

    @property
    def rate(self) -> float:
        """Bits a second on the wire."""
        return max(SLOWEST, min(self._rate, self.cap))

    def backlog_s(self, now: float) -> float:
        return max(0.0, self._paid_until_s - now, self._held_until_s - now)

    def sent(self, wire_bytes: int, now: float) -> None:
        """Call for every packet, in the order of their numbers."""
        self._paid_until_s = max(self._paid_until_s, now) + 8 * wire_bytes / self.rate
        self._count, self._total_bytes = self._count + 1, self._total_bytes + wire_bytes
        self._sent.append(_Sent(now, self._paid_until_s - now, self._total_bytes))

    def went_silent(self) -> None:
        """The link may come back far narrower than it was."""
        self._rate, self._limit = self.rate / 2, 0.0

    def is_fading(self, report: Report) -> bool:
        """Whether the station says that nothing at all comes, though something should have."""
        if not 1 < self._count - report.newest <= len(self._sent):
            return False
        following = self._sent[report.newest + 1 - self._count]
        due_s = following.at_s + following.burst_s + self._outward.trip_s
        return report.sent_s - max(due_s, report.arrived_s) > FADE_S

    def heard(self, report: Report, now: float) -> None:
        last = self._reports[-1] if self._reports else None
        if not 0 < self._count - report.newest <= len(self._sent):
            return
        if last and (report.newest <= last.newest or report.arrived_s <= last.arrived_s):
            return
        sent = self._sent[report.newest - self._count]
        if now - self._delayed_since_s > NEW_ROUTE_AFTER_S:
            self._outward.forget_before(self._delayed_since_s)
            self._delayed_since_s = math.inf
        queue_s = self._outward.add(report.arrived_s - sent.at_s, now)
        growing, self._queue_s = queue_s > self._queue_s + QUEUE_S / 5, queue_s
        if last and report.arrived_s - last.arrived_s > MEASURED_OVER_S:  # an outage is not loss
            self._reports.clear()
            self._congestion = last = None
        self._reports.append(report)
        if not last:
            return
        if queue_s - sent.burst_s > QUEUE_S:
            self._delayed_since_s = min(self._delayed_since_s, now)
            self._back_off(last, report, growing)
            waiting_s = 8 * (self._total_bytes - sent.total_bytes) * BACK_OFF / self.rate
            self._held_until_s = min(sent.at_s + queue_s + waiting_s, now + LONGEST_HOLD_S)
        elif self._congestion:
            # After a mere stall, all that was held comes at once: that shows the true rate.
            rate = min(BACK_OFF * _delivered(last, report), self._congestion[1])
            self._rate = max(self._rate, rate)
            self._limit, self._congestion, self._held_until_s = self._rate / BACK_OFF, None, 0.0
            self._reports = deque([report])
        else:
            self._count_loss(last, report)
            careful = 0.8 * self._limit < self.rate < 1.1 * self._limit
            growth = CAREFUL_GROWTH if careful else BOLD_GROWTH
            self._rate = self.rate * math.exp(growth * (report.arrived_s - last.arrived_s))
        self._check_heavy_loss(report)

    def _back_off(self, last: Report, report: Report, growing: bool) -> None:
        """While the radio's queue grows, what it delivers is all that it can."""
        at_least = self.rate if self._congestion and not growing else 0
        first, before = self._congestion = self._congestion or (report, self.rate)
        busy = [each for each in self._reports if first.newest <= each.newest < report.newest]
        fitting = BACK_OFF * _delivered(busy[0] if busy else last, report)
        self._rate = min(before, max(fitting, at_least))

    def _count_loss(self, last: Report, report: Report) -> None:
        packets = report.newest - last.newest
        self._counted = min(self._counted + packets, LOSS_MEMORY)
        self.loss += min(1, packets / self._counted) * (_loss(last, report) - self.loss)

    def _check_heavy_loss(self, report: Report) -> None:
        """A radio with next to no buffer drops what it cannot carry, without delaying any."""
        while report.arrived_s - self._reports[0].arrived_s > MEASURED_OVER_S:
            oldest = self._reports.popleft()
            chance = 0.6 / math.sqrt(max(1, report.newest - oldest.newest))
            if report.newest > oldest.newest and _loss(oldest, report) > HEAVY_LOSS + chance:
                self._limit = _delivered(oldest, report)
                self._rate, self._reports = min(self.rate, self._limit), deque([report])


def _delivered(start: Report, end: Report) -> float:
    return 8 * ((end.wire_bytes - start.wire_bytes) % 2**32) / (end.arrived_s - start.arrived_s)


def _loss(start: Report, end: Report) -> float:
    return max(0.0, 1 - (end.packets - start.packets) % 2**32 / (end.newest - start.newest))

"""Pieces out as packets, with as many repairs as the link's loss calls for."""

import math
import secrets
from collections import deque
from collections.abc import Callable

from offroad_perception.video.link.erasure import MOST_UNKNOWNS, factors, mix
from offroad_perception.video.link.packets import MAX_BODY, MAX_WINDOW, Packet, Report, on_the_wire
from offroad_perception.video.link.rate import BURST_S, RateControl

REPAIRABLE_S = 0.6  # a piece older than this is of no use to a driver
KEYFRAME_S = 0.1  # about what one takes of the link
SPARE = 2  # repairs for each that the station lacks: to ask again would cost a round trip
FILL_S = 0.06  # until the next report
CLEAN_BELOW = 0.003
BLIND_LOSS = 0.08  # what to prepare for while the station is not heard


class Outbox:
    def __init__(self, send: Callable[[bytes], None], control: RateControl) -> None:
        self.session = secrets.randbits(32)
        self.packets = self.wire_bytes = 0
        self.blind = True
        self._send, self._control = send, control
        self._window: deque[tuple[float, bytes]] = deque(maxlen=MAX_WINDOW)
        self._pieces = 0
        self._repairs_owed = 0.0
        self._requested: deque[int] = deque(maxlen=MAX_WINDOW)  # the packets that answered reports

    @property
    def repair_share(self) -> float:
        """Repairs for each piece, sent before anyone asks. A clean link gets none."""
        loss = max(self._control.loss, BLIND_LOSS * self.blind)
        return 0.0 if loss < CLEAN_BELOW else min(1.0, 0.8 * math.sqrt(loss) + loss)

    def send(self, pieces: list[bytes], now: float) -> None:
        while self._window and now - self._window[0][0] > REPAIRABLE_S:
            self._window.popleft()
        for piece in pieces:
            self._window.append((now, piece))
            self._pieces += 1
            self._emit(piece, now, repair=False)
        self._repairs_owed += self.repair_share * len(pieces)

    def protect(self, now: float) -> None:
        """Send the repairs that the pieces so far have earned."""
        count, self._repairs_owed = divmod(self._repairs_owed, 1)
        self._repair(int(count), now)

    def answer(self, report: Report, now: float) -> None:
        """Let go of what has arrived, and make up at once for what has not."""
        first = self._pieces - len(self._window)
        for _ in range(min(report.needs_from - first, len(self._window))):
            self._window.popleft()
        if report.needs_from >= first and self._control.backlog_s(now) < 1.5 * BURST_S:
            self._repair_on_request(report, now)

    def fill_with_repairs(self, now: float) -> None:
        """For a fade: then the first packets to get through mend what was lost."""
        while self._window and self._control.backlog_s(now) < FILL_S:
            self._requested.append(self.packets)
            self._repair(1, now)

    def past_repair(self, report: Report) -> bool:
        """Whether a keyframe would get there sooner."""
        return report.lacking > max(4, KEYFRAME_S * self._control.rate / (8 * MAX_BODY))

    def _repair_on_request(self, report: Report, now: float) -> None:
        # Those sent in advance are not counted on: the pieces beside them are being lost too.
        on_their_way = sum(number > report.newest for number in self._requested)
        short = SPARE * report.lacking - on_their_way
        if 0 < short <= MOST_UNKNOWNS and not self.past_repair(report):
            before = self.packets
            self._repair(short, now)
            self._requested.extend(range(before, self.packets))

    def give_up(self) -> None:
        """Repairs will cover only what is sent from now on."""
        self._window.clear()

    def _repair(self, count: int, now: float) -> None:
        pieces = [piece for _, piece in self._window]
        for _ in range(count if pieces else 0):
            terms = zip(factors(self.packets, len(pieces)), pieces, strict=True)
            self._emit(mix(terms), now, repair=True)

    def _emit(self, body: bytes, now: float, repair: bool) -> None:
        span = len(self._window)
        data = Packet(self.session, self.packets, self._pieces - span, span, repair, body).pack()
        self._send(data)
        self._control.sent(on_the_wire(data), now)
        self.packets, self.wire_bytes = self.packets + 1, self.wire_bytes + on_the_wire(data)

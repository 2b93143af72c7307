"""One session's packets in; whole messages, and the counts that a report needs, out."""

import math
from collections import deque

from offroad_perception.video.link.erasure import Solver
from offroad_perception.video.link.packets import Packet
from offroad_perception.video.link.pieces import Assembler

REORDERED_WITHIN = 1024  # packets


class Inbox:
    def __init__(self, first: Packet) -> None:
        self.session, self.newest, self.arrived_s = first.session, first.number - 1, -math.inf
        self.packets = self.wire_bytes = 0
        self.solver, self._assembler = Solver(), Assembler()
        self._seen = 0  # a bit for each recent packet, the newest's lowest
        self._recent: deque[tuple[float, int, int]] = deque(maxlen=4096)  # when, bytes, packets due

    def belongs(self, packet: Packet) -> bool:
        return packet.session == self.session and self.newest - packet.number < REORDERED_WITHIN

    def take(self, packet: Packet, wire_bytes: int, now: float) -> list[bytes]:
        ahead = packet.number - self.newest
        if ahead > 0:
            self.newest, self.arrived_s = packet.number, now
            self._seen = (self._seen << min(ahead, REORDERED_WITHIN)) % (1 << REORDERED_WITHIN)
        bit = 1 << (self.newest - packet.number)
        repeated, self._seen = self._seen & bit, self._seen | bit
        self.wire_bytes += wire_bytes  # a repeat took its share of the radio all the same
        if repeated:
            return []
        self.packets += 1
        self._recent.append((now, wire_bytes, max(0, ahead)))
        messages = map(self._assembler.take, self.solver.take(packet))
        return [message for message in messages if message]

    def bitrate_and_loss(self, now: float, over_s: float = 2.0) -> tuple[float, float]:
        while self._recent and now - self._recent[0][0] > over_s:
            self._recent.popleft()
        due = sum(each[2] for each in self._recent)
        bits = 8 * sum(each[1] for each in self._recent)
        return bits / over_s, max(0.0, 1 - len(self._recent) / due) if due else 0.0

"""A sliding-window erasure code: random linear combinations over GF(256), as in RFC 8681.

A repair mixes every piece that the station has not yet acknowledged, so any repair makes up for
any one lost piece, whichever frame that belonged to. A block code such as zfec's protects a frame
at a time, which is wasteful when a frame is one to three packets.
"""

import hashlib
from collections.abc import Iterable

from offroad_perception.video.link.packets import MAX_WINDOW, Packet

MOST_UNKNOWNS = 64  # beyond this a keyframe is quicker, and solving would hold up the video


def _multiplication_tables() -> list[bytes]:
    powers = [1]
    for _ in range(2 * 255):
        powers.append(powers[-1] << 1 ^ (0x11D if powers[-1] & 0x80 else 0))
    logs = [powers.index(value) for value in range(1, 256)]
    return [bytes(256)] + [bytes([0, *(powers[a + b] for b in logs)]) for a in logs]


TIMES = _multiplication_tables()


def mix(terms: Iterable[tuple[int, bytes]]) -> bytes:
    """The sum of each factor times its bytes. Shorter ones count as padded with zeros."""
    total = length = 0
    for factor, data in terms:
        total ^= int.from_bytes(data.translate(TIMES[factor]), "little")
        length = max(length, len(data))
    return total.to_bytes(length, "little")


def factors(packet_number: int, count: int) -> bytes:
    """Both ends draw a repair's factors from its number, so they need not be sent."""
    return hashlib.shake_128(packet_number.to_bytes(4)).digest(count).replace(b"\0", b"\1")


class _Equation:
    """Missing pieces, each times its factor, add up to `total`."""

    def __init__(self, unknowns: dict[int, int], total: bytes) -> None:
        self.unknowns, self.total = unknowns, total

    def eliminate(self, piece: int, other: "_Equation") -> None:
        """Take `piece` out, by an equation in which its factor is 1."""
        if factor := self.unknowns.get(piece):
            for each, theirs in other.unknowns.items():
                self.unknowns[each] = self.unknowns.get(each, 0) ^ TIMES[factor][theirs]
            self.unknowns = {each: left for each, left in self.unknowns.items() if left}
            self.total = mix([(1, self.total), (factor, other.total)])

    def normalise(self, piece: int) -> None:
        inverse = TIMES[self.unknowns[piece]].index(1)
        self.unknowns = {each: TIMES[inverse][old] for each, old in self.unknowns.items()}
        self.total = self.total.translate(TIMES[inverse])


class Solver:
    """Gauss-Jordan elimination, a packet at a time, in bounded memory."""

    def __init__(self) -> None:
        self._known: dict[int, bytes] = {}
        self._equations: dict[int, _Equation] = {}  # by the oldest piece in each
        self._first = self._end = 0

    def take(self, packet: Packet) -> list[bytes]:
        """The pieces that this packet gives for the first time. A repaired one may be padded."""
        pieces = range(packet.first, packet.first + packet.span)
        self._slide(pieces)
        if pieces.start < self._end - 2 * MAX_WINDOW:
            return []
        terms = {pieces[-1]: 1}
        if packet.repair:
            terms = dict(zip(pieces, factors(packet.number, packet.span), strict=True))
        unknowns = {piece: factor for piece, factor in terms.items() if piece not in self._known}
        if not 0 < len(unknowns) <= MOST_UNKNOWNS:
            return []
        known = [(terms[piece], self._known[piece]) for piece in terms.keys() - unknowns.keys()]
        total = mix([(1, packet.body), *known]) if known else packet.body
        return self._solve(_Equation(unknowns, total))

    def missing(self) -> tuple[int, int]:
        """The oldest piece still needed, and how many more repairs would bring them all."""
        gaps = [piece for piece in range(self._first, self._end) if piece not in self._known]
        return min(gaps, default=self._end), sum(piece not in self._equations for piece in gaps)

    def _solve(self, new: _Equation) -> list[bytes]:
        for piece in new.unknowns.keys() & self._equations.keys():
            new.eliminate(piece, self._equations[piece])
        if not new.unknowns:
            return []
        oldest = min(new.unknowns)
        new.normalise(oldest)
        for equation in self._equations.values():
            equation.eliminate(oldest, new)
        self._equations[oldest] = new
        solved = sorted(piece for piece, each in self._equations.items() if len(each.unknowns) == 1)
        for piece in solved:
            self._known[piece] = self._equations.pop(piece).total
        if len(self._equations) > MOST_UNKNOWNS:
            del self._equations[min(self._equations)]
        return [self._known[piece] for piece in solved]

    def _slide(self, pieces: range) -> None:
        self._first, self._end = max(self._first, pieces.start), max(self._end, pieces.stop)
        if len(self._known) > 3 * MAX_WINDOW:
            oldest = self._end - 2 * MAX_WINDOW
            self._known = {piece: each for piece, each in self._known.items() if piece >= oldest}
        if self._equations:  # late packets may still solve one that the sender has just given up
            for piece in [each for each in self._equations if each < self._first - MOST_UNKNOWNS]:
                del self._equations[piece]

import random

from hypothesis import given
from hypothesis import strategies as st

from offroad_perception.video.link.erasure import TIMES, Solver, factors, mix
from offroad_perception.video.link.packets import Packet
from offroad_perception.video.link.pieces import MOST_HELD, PIECE_BYTES, Assembler, cut

BYTE = st.integers(0, 255)


def sources(pieces):
    return [Packet(1, at, 0, at + 1, False, piece) for at, piece in enumerate(pieces)]


def repair(pieces, number):
    body = mix(zip(factors(number, len(pieces)), pieces, strict=True))
    return Packet(1, number, 0, len(pieces), True, body)


@given(BYTE, BYTE, BYTE)
def test_the_tables_are_a_field(a, b, c):
    assert TIMES[a][b] == TIMES[b][a] and TIMES[1][a] == a
    assert TIMES[a][b ^ c] == TIMES[a][b] ^ TIMES[a][c]
    assert TIMES[a][TIMES[b][c]] == TIMES[TIMES[a][b]][c]
    assert not a or 1 in TIMES[a]


@given(st.lists(st.integers(1, 4000), min_size=1, max_size=8), st.integers(0, 999), st.floats(0, 1))
def test_repairs_make_up_for_any_lost_pieces_in_any_order(sizes, seed, loss):
    chance = random.Random(seed)
    messages = [bytes([at]) + chance.randbytes(size) for at, size in enumerate(sizes)]
    pieces = [piece for message in messages for piece in cut(message)]
    arriving = [packet for packet in sources(pieces) if chance.random() >= loss]
    arriving += [repair(pieces, 100 + at) for at in range(len(pieces) - len(arriving) + 1)]
    arriving += chance.choices(arriving, k=3)
    chance.shuffle(arriving)

    solver, assembler = Solver(), Assembler()
    whole = [assembler.take(piece) for packet in arriving for piece in solver.take(packet)]
    assert sorted(filter(None, whole)) == messages
    assert solver.missing() == (len(pieces), 0)


def test_says_how_many_more_repairs_it_needs():
    pieces, solver = [bytes([at]) * 9 for at in range(1, 7)], Solver()
    for packet in sources(pieces)[0:1] + sources(pieces)[4:]:
        solver.take(packet)
    assert solver.missing() == (1, 3)
    assert solver.take(repair(pieces, 10)) == solver.take(repair(pieces, 11)) == []
    assert solver.missing() == (1, 1)
    assert solver.take(repair(pieces, 12)) == pieces[1:4]


def test_a_message_with_a_wrong_byte_never_comes_out():
    first, second = cut(bytes(PIECE_BYTES + 100))
    assembler = Assembler()
    assert assembler.take(first) is None
    assert assembler.take(second[:-1] + b"\1") is None


def test_messages_that_never_complete_are_forgotten():
    assembler = Assembler()
    halves = [cut(at.to_bytes(4) + bytes(PIECE_BYTES)) for at in range(MOST_HELD + 10)]
    for first, _ in halves:
        assembler.take(first)
    assert assembler.take(halves[-1][1]) and not assembler.take(halves[0][1])

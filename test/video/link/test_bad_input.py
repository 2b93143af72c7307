"""Whatever arrives, each end says one line at most and carries on."""

import contextlib
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.link_channel import Radio
from benchmarks.link_simulation import Simulation
from offroad_perception.errors import InputError
from offroad_perception.video.encoder import EncodedFrame
from offroad_perception.video.link import messages
from offroad_perception.video.link.costmap import Costmap, Place
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.messages import Frame, Health, Pulse
from offroad_perception.video.link.packets import MAX_BODY, MAX_WINDOW, Packet, Report
from offroad_perception.video.link.receiver import Receiver
from offroad_perception.video.link.sender import RESERVED, Sender
from offroad_perception.video.link.settings import Wish

WORD, SMALL = st.integers(0, 2**32 - 1), st.integers(0, 40)
TIME = st.floats(-1e9, 1e9) | st.floats(0, 5)
LABEL, HERE = Label(-1, 999_999_999, "caméra"), Place(1, 2, 0, 0.5)
PACKETS = st.builds(
    Packet,
    st.just(7),
    SMALL | WORD,
    SMALL | WORD,
    st.integers(1, MAX_WINDOW),
    st.booleans(),
    st.binary(min_size=1, max_size=60),
)
GOOD = [
    Frame(3, 1.5, 0.25, LABEL, (641, 481), EncodedFrame(b"video", "av1", True, (320, 240))),
    Pulse(2.0, 5, -1e6, 3, 500_000, "the camera is frozen"),
    Health([("overlay", 1, "<b>")], "warning", "soft", [("grass", 1, 2, 3)]),
]
PACKED = [each.pack() for each in GOOD]
PACKED.append(Costmap(LABEL, np.zeros((4, 5), np.int8), 0.1, HERE, HERE).pack(1000))


@pytest.mark.parametrize("message", GOOD, ids=lambda each: type(each).__name__)
def test_messages_survive_packing(message):
    assert messages.unpack(message.pack()) == message


@given(st.sampled_from(PACKED), st.integers(0, 120), st.binary(max_size=8), st.booleans())
def test_a_mangled_message_is_refused_or_read_as_its_own_kind(data, at, junk, cut_short):
    mangled = data[: at + 1] + junk + (b"" if cut_short else data[at + 1 + len(junk) :])
    with contextlib.suppress(InputError):
        assert type(messages.unpack(mangled)) is type(messages.unpack(data))


@given(PACKETS, st.integers(0, 10_000))
def test_a_packet_survives_packing_but_not_a_flipped_bit(packet, bit):
    data = bytearray(packet.pack())
    assert Packet.unpack(bytes(data)) == packet
    data[bit // 8 % len(data)] ^= 1 << bit % 8
    with pytest.raises(InputError):
        Packet.unpack(bytes(data))


@given(st.binary(max_size=80))
def test_noise_is_neither_a_packet_nor_a_report(data):
    for kind in (Packet, Report):
        with pytest.raises(InputError):
            kind.unpack(data)


def test_another_release_is_named():
    with pytest.raises(InputError, match="link format 2, but this release speaks 1"):
        Packet.unpack(b"\2" + Packet(1, 1, 1, 1, False, b"x").pack()[1:])


@given(st.lists(PACKETS, max_size=30))
def test_any_well_formed_packets_leave_the_receiver_reporting(packets):
    reports = []
    receiver = Receiver(reports.append)
    for at, packet in enumerate(packets):
        with contextlib.suppress(InputError):
            receiver.take_packet(packet.pack(), at / 5)
        receiver.report(at / 5)
    assert [Report.unpack(each).session for each in reports] == [7] * len(packets)


def test_a_flood_of_packets_that_solve_nothing_takes_bounded_memory():
    receiver, chance, sizes = Receiver(print), random.Random(0), []
    for number in range(6000):
        body = chance.randbytes(MAX_BODY)
        receiver.take_packet(Packet(7, number, 2 * number, 3, number % 2, body).pack(), 0)
        if number % 200 == 0:
            sizes.append(len(pickle.dumps(receiver)))
    assert max(sizes) < 2_000_000


REPORTS = st.tuples(
    st.integers(1, 2),
    TIME,
    TIME,
    SMALL,
    SMALL | WORD,
    WORD,
    SMALL | WORD,
    st.integers(0, 255),
    st.booleans(),
    st.integers(0, 255),
    st.sampled_from(["", "[", '{"bitrate": 1e99}', '{"model": "x"}', '{"style": "flat"}']),
)


@given(st.lists(REPORTS, max_size=40))
def test_no_report_raises_the_rate_past_the_cap_or_asks_for_more_than_a_style(reports):
    sent = []
    sender = Sender(sent.append, 1_000_000)
    for at, fields in enumerate(reports):
        now = at / 20
        if sender.has_room(now):
            sender.send_frame(
                EncodedFrame(bytes(3000), "h264", False, (8, 8)), LABEL, (8, 8), 0, now
            )
        with contextlib.suppress(InputError):
            wish = sender.take_report(Report(sender.outbox.session, *fields).pack(), now)
            assert wish in (None, Wish(style="flat"))
        assert 0 < sender.rate <= 1_000_000 - RESERVED
        assert sender.control.backlog_s(now) < 10
    assert 8 * sender.outbox.wire_bytes < 1_000_000 * (len(reports) / 20 + 0.5)


def test_video_is_whole_through_repeats_reordering_and_stragglers_from_an_earlier_run():
    earlier, chance, simulation = [], random.Random(1), Simulation(Radio(seconds=6))
    Sender(earlier.append, 1_000_000).tick(0)
    deliver = simulation.deliver

    def muddle(data):
        for each in [data] * chance.choice([1, 1, 2]) + earlier * (simulation.now > 1):
            simulation.at(simulation.now + chance.uniform(0, 0.04), lambda each=each: deliver(each))

    simulation.deliver = muddle
    run = simulation.run()
    assert run.intact > 0.95 and not simulation.marked
    captured = [at - age for at, age in run.shown]
    assert captured == sorted(set(captured))


@given(st.text(max_size=30))
def test_a_wish_is_json_or_one_line(text):
    try:
        assert Wish.from_json(text) == Wish()
    except InputError as error:
        assert "\n" not in str(error)

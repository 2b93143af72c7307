"""Ways of coping with loss, compared in simulation by switching parts of the link off."""

import itertools
import math
import statistics
from typing import Any
from unittest import mock

import av

from benchmarks.link_channel import FRAME_RATE, RADIOS, Losses, Scenery
from benchmarks.link_simulation import Simulation, fingerprint
from benchmarks.timing import print_table
from offroad_perception.video.colour import pack
from offroad_perception.video.link.outbox import Outbox
from offroad_perception.video.link.pieces import cut

LOSSY = ("5%", "15%", "bursts")
SEEDS = range(2)


def _never(*_: object) -> None:
    """In place of a kind of repair."""


def _protect_one_frame(outbox: Outbox, now: float) -> None:
    outbox._repair(math.ceil(outbox._repairs_owed), now)
    outbox._repairs_owed = 0
    outbox.give_up()


UNASKED = {"_repair_on_request": _never, "fill_with_repairs": _never}
DESIGNS: dict[str, dict[str, Any]] = {
    "Keyframe requests alone": {"repair_share": 0, **UNASKED},
    "and retransmission": {"repair_share": 0, "fill_with_repairs": _never},
    "and a block code for each frame": {"protect": _protect_one_frame, **UNASKED},
    "and a sliding-window code": UNASKED,
    "and that code, also on request (shipped)": {"protect": Outbox.protect},
}


def compare(design: str, name: str) -> str:
    with mock.patch.multiple(Outbox, **DESIGNS[design]):
        runs = [Simulation(RADIOS[name], seed).run() for seed in SEEDS]
    intact = statistics.mean(run.intact for run in runs)
    age_s = statistics.mean(run.age_s(95) for run in runs)
    freeze_s = max(run.longest_freeze_s for run in runs)
    return f"{intact:.1%}, {1000 * age_s:.0f} ms, {freeze_s:.2f} s"


def intra_refresh(name: str) -> str:
    """No repair or feedback: a sweep every 10 frames heals the picture."""
    encoder: Any = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 320, 180, "yuv420p"
    encoder.framerate, encoder.gop_size, encoder.bit_rate = FRAME_RATE, 10, 750_000
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "intra-refresh": "1"}
    encoder.thread_count = 1
    witness, decoder = (av.CodecContext.create("h264", "r") for _ in range(2))
    scenery, losses, intact = Scenery(), Losses(RADIOS[name], 0), []
    for number in range(round(RADIOS[name].seconds * FRAME_RATE)):
        frame = pack(scenery(number))
        frame.pts = number
        [packet] = encoder.encode(frame)
        times = itertools.count(number / FRAME_RATE, 0.011)
        lost = number and any([losses.drops(next(times)) for _ in cut(bytes(packet))])
        truth = _decoded(witness, packet)
        intact.append(not lost and _decoded(decoder, packet) == truth)
    return f"{statistics.mean(intact):.1%}"


def _decoded(decoder: Any, packet: Any) -> list[int]:
    return [fingerprint(frame.to_ndarray()) for frame in decoder.decode(av.Packet(bytes(packet)))]


def long_freezes(runs: int = 12) -> str:
    """Fades vary so much that two runs say little."""
    freezes = [Simulation(RADIOS["bursts"], seed).run().longest_freeze_s for seed in range(runs)]
    over = sum(each > 0.5 for each in freezes)
    return f"bursts: {over} of {runs} runs froze for over 0.5 s; the longest, {max(freezes):.2f} s"


def main() -> None:
    rows = [["Intra refresh", *map(intra_refresh, LOSSY)]]
    rows += [[design, *(compare(design, name) for name in LOSSY)] for design in DESIGNS]
    print_table(["Intact, p95 age, longest freeze", *LOSSY], rows)
    print(long_freezes())


if __name__ == "__main__":
    main()

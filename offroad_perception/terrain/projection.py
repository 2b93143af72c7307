"""One mask, laid on the ground."""

from dataclasses import dataclass

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask
from offroad_perception.terrain.costs import Costs
from offroad_perception.terrain.fan import BEARING_STEP, Fan
from offroad_perception.terrain.grid import NOTHING, Layer, Sighting, among

FOOT_M = 0.3  # how thick a thing is taken to be, as only its near side shows
TALL_M = 0.4
OVERHANG_M = 0.3

# An arm or a leaning branch has ground below it in the picture, as a foot has, and would be put
# far behind its owner. Lean is how far out a nearer thing would have to reach, for each metre up,
# to be what is seen. A wall along the trail looks the same, with a lean of its distance from the
# camera over the camera's height; so only the steepest outlines are dropped.
SURELY_OVERHANG, MAYBE_OVERHANG = 0.4, 1.2
LOWEST_OVERHANG_M = 0.15
DOUBTFUL = 90  # the most confidence, of 255, for a foot that may be an overhang
_BESIDE = np.outer([1, -1], [1, 2, 4, 6, 8, 11, 15, 21, 30]).ravel()  # bearings
_AROUND = np.array([[0, 0, 0, 1, -1], [0, 1, -1, 0, 0]])  # a cell itself first, in rows and columns


@dataclass(frozen=True)
class _Runs:
    """Stretches of a bearing that an upright thing covers, in the order of the fan's samples."""

    bearings: Array
    starts: Array
    ends: Array

    @classmethod
    def of(cls, stands: Array) -> "_Runs":
        edges = np.diff(stands, axis=1, prepend=False, append=False)
        rows, columns = np.divmod(np.flatnonzero(edges), edges.shape[1])
        return cls(rows[::2], columns[::2], columns[1::2])

    def only(self, chosen: Array) -> "_Runs":
        return _Runs(self.bearings[chosen], self.starts[chosen], self.ends[chosen])


def project(
    fan: Fan,
    mask: Mask,
    confidence: Array,
    costs: Costs,
    known: Layer,
    off_plane: Array | None = None,
) -> Sighting:
    """Flat classes lie where they appear. Upright ones mark their feet, and hide the rest.

    `off_plane` is true for pixels that depth has shown to be somewhere else.
    """
    labels, sureness = fan.look_up(mask), fan.look_up(confidence)
    in_view = sureness > 0
    placed = (
        in_view if off_plane is None else in_view & ~fan.look_up(off_plane.view("u1")).view("?")
    )
    stands = among(costs.stands, labels) & in_view
    lies = among(~costs.stands & ~costs.shows_nothing, labels) & placed
    cell_sureness = fan.to_cells(sureness, 0)
    sighting = Sighting(
        fan.window,
        fan.to_cells(labels | (~lies).view(np.uint8) * np.uint8(NOTHING), NOTHING),
        cell_sureness,
        costs.is_urgent(cell_sureness, tall=False),
        fan.distance_m,
    )

    runs = _Runs.of(stands)
    before = runs.bearings, np.maximum(runs.starts - 1, 0)
    # A thing cut off by the frame or the bonnet stands there or nearer. Unless the map already
    # holds something nearer, it has only just stepped in.
    cut_off = ~in_view[before] | (runs.starts == 0)
    is_foot = lies[before]
    is_foot[cut_off] = ~_known_before(fan, runs.only(cut_off), known, costs)
    lean = _lean(fan, runs, stands)
    is_foot &= placed[runs.bearings, runs.starts] & (lean > SURELY_OVERHANG)
    doubtful = lean[is_foot] <= MAYBE_OVERHANG
    _mark_feet(sighting, fan, runs.only(is_foot), doubtful, labels, sureness, costs)
    return sighting


def _mark_feet(
    sighting: Sighting,
    fan: Fan,
    runs: _Runs,
    doubtful: Array,
    labels: Array,
    sureness: Array,
    costs: Costs,
) -> None:
    bearings, starts, ends = runs.bearings[:, None], runs.starts[:, None], runs.ends[:, None]
    # A model is never sure at an edge, so the thing is judged by more than its foot.
    body = starts + ((ends - starts) * np.linspace(0.1, 0.9, 5)).astype(np.intp)
    sure = np.sort(sureness[bearings, body], axis=1)[:, 2]
    sure[doubtful] = np.minimum(sure[doubtful], DOUBTFUL)
    height_m = fan.camera[2, 3] * (1 - runs.starts / runs.ends)
    top_is_seen = (runs.ends < len(fan.ranges_m)) & (
        sureness[runs.bearings, runs.ends % len(fan.ranges_m)] > 0
    )
    urgent = costs.is_urgent(sure, tall=(height_m > TALL_M) | ~top_is_seen) & ~doubtful

    # From the second sample, or the cell in front of the foot would often be marked too.
    steps = np.arange(1, max(round(FOOT_M / fan.step_m), 2))
    feet = np.minimum(starts + steps, ends - 1)
    cells, inside = fan.window.cells(fan.points(bearings, feet))
    cells, counts = _into_view(cells[inside], sighting.confidence > 0), inside.sum(axis=1)
    sighting.labels.put(cells, labels[bearings, feet][inside])
    for values, of_run in (sighting.confidence, sure), (sighting.urgent, urgent):
        values.put(cells, 0)
        np.maximum.at(values.ravel(), cells, np.repeat(of_run, counts))


def _into_view(cells: Array, in_view: Array) -> Array:
    """A cell whose middle is out of view could never be seen clear, so a neighbour stands in."""
    edge = np.flatnonzero(~in_view.take(cells))
    rows, columns = np.divmod(cells[edge, None], in_view.shape[1])
    around = np.ravel_multi_index(
        (rows + _AROUND[0], columns + _AROUND[1]), in_view.shape, mode="clip"
    )
    cells[edge] = around[np.arange(len(edge)), in_view.take(around).argmax(axis=1)]
    return cells


def _lean(fan: Fan, runs: _Runs, stands: Array) -> Array:
    """For each run, the least lean at which a run beside it explains its start."""
    run_start = np.full(stands.shape, np.inf, np.float32)
    run_start[stands] = np.repeat(runs.starts, runs.ends - runs.starts)
    beside = np.clip(runs.bearings + _BESIDE[:, None], 0, len(stands) - 1)
    nearer = run_start[beside, runs.starts]
    up_m = fan.camera[2, 3] * (1 - nearer / np.maximum(runs.starts, 1))
    out_m = nearer * (np.abs(_BESIDE[:, None]) * BEARING_STEP * fan.step_m)
    lean = np.divide(out_m, up_m, out=np.full_like(up_m, np.inf), where=up_m > LOWEST_OVERHANG_M)
    return lean.min(axis=0)


def _known_before(fan: Fan, runs: _Runs, known: Layer, costs: Costs) -> Array:
    """Whether the map holds something upright between the camera and each run."""
    if not len(runs.starts):
        return np.zeros(0, bool)
    standing = among(costs.stands, known.labels[fan.window.within(known.window)])
    near_one = cv2.dilate(standing.view(np.uint8), fan.window.square(2 * OVERHANG_M))
    clear_of_it = np.maximum(runs.starts - 1.5 * OVERHANG_M / fan.step_m, 0)
    way_there = (clear_of_it[:, None] * np.linspace(0, 1, 12)).astype(np.intp)
    cells, inside = fan.window.cells(fan.points(runs.bearings[:, None], way_there))
    return (near_one.take(cells) & inside).any(axis=1)

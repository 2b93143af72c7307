"""One mask, laid on the ground."""

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask
from offroad_perception.terrain.costs import Costs
from offroad_perception.terrain.fan import Fan
from offroad_perception.terrain.grid import NOTHING, Layer, Sighting

FOOT_M = 0.3  # how thick a thing is taken to be, as only its near side shows
OVERHANG_M = 0.3


def project(fan: Fan, mask: Mask, confidence: Array, costs: Costs, known: Layer) -> Sighting:
    """Flat classes lie where they appear. Upright ones mark their feet, and hide the rest."""
    labels, sureness = fan.look_up(mask, confidence)
    in_view = sureness > 0
    stands = _is(costs.stands, labels) & in_view
    lies = _is(~costs.stands & ~costs.shows_nothing, labels) & in_view
    sighting = Sighting(
        fan.window,
        fan.to_cells(np.where(lies, labels, np.uint8(NOTHING)), NOTHING),
        fan.to_cells(sureness, 0),
        fan.distance_m,
    )

    bearings, starts, ends = _runs(stands)
    on_ground = lies[bearings, starts - 1] & (starts > 0)
    # A thing cut off by the frame or the bonnet stands there or nearer. Unless the map already
    # holds something nearer, it has only just stepped in.
    cut_off = np.flatnonzero(~in_view[bearings, starts - 1] | (starts == 0))
    on_ground[cut_off] = ~_known_before(fan, bearings[cut_off], starts[cut_off], known, costs)
    bearings, starts, ends = (
        bearings[on_ground, None],
        starts[on_ground, None],
        ends[on_ground, None],
    )

    feet = np.minimum(starts + np.arange(max(round(FOOT_M / fan.step_m), 1)), ends - 1)
    # A model is never sure at an edge, so the thing is judged by more than its foot.
    body = starts + ((ends - starts) * np.linspace(0.1, 0.9, 5)).astype(np.intp)
    sure = np.broadcast_to(sureness[bearings, body].max(axis=1, keepdims=True), feet.shape)
    cells, inside = fan.window.cells(fan.points(bearings, feet))
    sighting.labels.put(cells[inside], labels[bearings, feet][inside])
    sighting.confidence.put(cells[inside], sure[inside])
    return sighting


def _is(table: Array, labels: Array) -> Array:
    return cv2.LUT(labels, table.view(np.uint8)).view(bool)


def _runs(flags: Array) -> tuple[Array, Array, Array]:
    """The row of each run of true values, its first column, and the one after its last."""
    edges = np.diff(flags, axis=1, prepend=False, append=False)
    rows, columns = np.divmod(np.flatnonzero(edges), edges.shape[1])
    return rows[::2], columns[::2], columns[1::2]


def _known_before(fan: Fan, bearings: Array, starts: Array, known: Layer, costs: Costs) -> Array:
    if not len(bearings):
        return np.zeros(0, bool)
    side = 2 * round(OVERHANG_M / known.window.resolution_m) + 1
    standing = _is(costs.stands, known.labels[fan.window.within(known.window)])
    near_one = cv2.dilate(standing.view(np.uint8), np.ones((side, side), np.uint8))
    way_there = (np.maximum(starts[:, None] - side, 0) * np.linspace(0, 1, 12)).astype(np.intp)
    cells, inside = fan.window.cells(fan.points(bearings[:, None], way_there))
    return (near_one.take(cells) & inside).any(axis=1)

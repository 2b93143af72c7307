"""Every upright thing's sprite, at every size it is drawn from."""

import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation import figures, plants
from offroad_perception.sources.simulation.texture import shrunk
from offroad_perception.sources.simulation.world import Kind

LEVELS = 10
STEP = 2**0.5  # half octaves: a change of level is then too slight to see

_TREE_LEAVES = [(72, 142, 112), (76, 132, 94), (70, 150, 134), (84, 138, 104), (66, 140, 146)]
_CONIFER_LEAVES = [(74, 112, 78), (66, 114, 88)]
_BUSH_LEAVES = [(78, 142, 110), (88, 134, 98), (76, 148, 132), (98, 142, 120), (74, 124, 128)]
_WEED_LEAVES = [(80, 146, 120), (100, 160, 156), (74, 134, 102), (88, 150, 136)]
_GAIT_FRAMES = 24


class Sprites:
    """Premultiplied BGRA `images`, and their `sizes` (width, height), by sprite and level."""

    def __init__(self, rng: np.random.Generator) -> None:
        by_kind = {
            Kind.TREE: [plants.tree(rng, leaf) for leaf in _TREE_LEAVES],
            Kind.CONIFER: [plants.conifer(rng, leaf) for leaf in _CONIFER_LEAVES],
            Kind.BUSH: [plants.bush(rng, leaf) for leaf in _BUSH_LEAVES],
            Kind.WEEDS: [plants.weeds(rng, leaf) for leaf in _WEED_LEAVES],
            Kind.ROCK: [figures.rock(rng) for _ in range(4)],
            Kind.WALKER: [figures.walker(n / _GAIT_FRAMES) for n in range(_GAIT_FRAMES)],
        }
        self._counts = np.array([len(by_kind[kind]) for kind in Kind])
        self._firsts = np.cumsum(self._counts) - self._counts
        self.images = [shrunk(image, LEVELS, STEP) for kind in Kind for image in by_kind[kind]]
        self.sizes = np.array([[image.shape[1::-1] for image in each] for each in self.images])

    def numbers(self, uprights: Array) -> Array:
        """Which sprite each of `uprights` wears."""
        kinds = uprights["kind"]
        return np.asarray(self._firsts[kinds] + uprights["look"] * self._counts[kinds], int)

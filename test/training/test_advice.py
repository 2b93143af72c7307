"""Labels put right, and what a detector and a teacher add to them."""

import numpy as np
import pytest
import torch
from scenes import write_labelled

from offroad_perception.errors import InputError
from offroad_perception.files import shipped
from offroad_perception.segmentation.classes import UNLABELLED, shipped_classes
from offroad_perception.training.advice import with_detections, with_teaching
from offroad_perception.training.corrections import Corrected
from offroad_perception.training.datasets import open_dataset
from offroad_perception.training.examples import Examples
from offroad_perception.training.loop import start_engine
from offroad_perception.training.recipe import Recipe

CLASSES = shipped_classes()
HAZARD = CLASSES.table("role") == "hazard"


def test_mislabelled_pixels_are_left_out_of_training_but_never_out_of_scoring(tmp_path):
    data = open_dataset(write_labelled(tmp_path, 2))
    recipe = Recipe.load("default", {"mislabelled": ["sky in [12].png"]})
    corrected, sky = Corrected.of(data, recipe), CLASSES.id("sky")
    assert [sky in corrected.read(index)[1] for index in range(4)] == [True, False, True, True]
    assert np.array_equal(corrected.read(1)[1] == UNLABELLED, data.read(1)[1] == sky)
    with pytest.raises(InputError, match="entries like 'water in"):
        Recipe.load("default", {"mislabelled": ["sky"]})


def test_a_person_nobody_labelled_is_not_learnt_as_terrain(tmp_path):
    data = Corrected.of(open_dataset(write_labelled(tmp_path, 2)), Recipe.load("default"))
    boxed = data.with_boxes({data.pairs[0].name: [("person", 0, 0, 10, 20)]})
    assert (boxed.read(0)[1] == UNLABELLED).sum() == 200


def test_the_detector_finds_the_walkers_among_ycors_obstacles(data, tmp_path):
    recipe = Recipe.load("shipped")
    ycor = Corrected.of(open_dataset(data / "ycor" / "train").in_classes(CLASSES), recipe)
    two = ycor.only(pair for pair in ycor.pairs if pair.image.parent.name in ("0228", "0317"))
    detected = with_detections(two, two.census(), recipe, tmp_path, start_engine(recipe))
    assert np.array_equal(detected.read(0)[1], two.read(0)[1])  # a fence
    walkers = two.read(1)[1] == CLASSES.id("obstacle")
    assert (detected.read(1)[1][walkers] == CLASSES.id("person")).mean() > 0.9


def test_the_teacher_has_no_say_on_hazards_whether_labelled_or_drawn(tmp_path):
    changes = {"teacher": str(shipped("models", "offroad")), "drawn_share": 1, "augment": 0}
    recipe, data = Recipe.load("default", changes), open_dataset(write_labelled(tmp_path, 2))
    examples = Examples(with_teaching(data, recipe, tmp_path, start_engine(recipe)), recipe)
    for number in range(6):
        _, labels, soft = examples[number]
        hazard = torch.nn.functional.avg_pool2d(torch.tensor(1.0 * HAZARD[labels])[None], 2)[0]
        heard = soft.sum(0) > 0.5
        assert heard[hazard == 1].sum() <= 0.02 * (hazard == 1).sum()
        assert (soft.argmax(0) == labels[::2, ::2])[heard].mean() > 0.6
        assert not soft[CLASSES.id("water")].any()

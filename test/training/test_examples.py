import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import difference, scene, write_labelled

from offroad_perception.segmentation.classes import UNLABELLED, shipped_classes
from offroad_perception.training.augment import View
from offroad_perception.training.datasets import open_dataset
from offroad_perception.training.degradations import DEGRADATIONS
from offroad_perception.training.drawing import Painter
from offroad_perception.training.examples import Examples
from offroad_perception.training.recipe import Recipe


def test_the_plain_view_is_a_resize():
    picture = scene(0)[0]
    assert difference(View().of_picture(picture, (200, 121)), cv2.resize(picture, (200, 121))) < 0.5


@given(st.integers(0, 1000))
def test_labels_move_with_the_picture(seed):
    labels = cv2.resize(
        np.arange(24, dtype=np.uint8).reshape(4, 6), (640, 360), interpolation=cv2.INTER_NEAREST
    )
    view = View.random(1.0, np.random.default_rng(seed))
    picture, moved = (
        view.of_picture(np.dstack([labels] * 3), (150, 90)),
        view.of_labels(labels, (150, 90)),
    )
    inside = moved != UNLABELLED
    assert inside.mean() > 0.3 and (picture[..., 0] == moved)[inside].mean() > 0.85


@pytest.mark.parametrize("name", DEGRADATIONS)
def test_a_stronger_degradation_changes_more(name):
    picture = scene(0)[0]
    weak, strong = (
        DEGRADATIONS[name](picture, strength, np.random.default_rng(0)) for strength in (0.2, 0.9)
    )
    assert difference(weak, picture) < difference(strong, picture)


def test_objects_are_pasted_with_their_labels_but_never_from_photos_set_aside(tmp_path):
    (tmp_path / "coco" / "images").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "coco/images/1.png"), scene(1)[0])
    box = [[50, 20, 90, 20, 90, 150, 50, 150]]
    content = {
        "categories": [{"id": 1, "supercategory": "vehicle"}],
        "images": [{"id": 1, "file_name": "1.png"}, {"id": 3, "file_name": "must not be read.png"}],
        "annotations": [
            {"image_id": id_, "category_id": 1, "iscrowd": 0, "segmentation": box} for id_ in (1, 3)
        ],
    }
    (tmp_path / "coco/instances.json").write_text(json.dumps(content))
    changes = {
        "objects": str(tmp_path / "coco/instances.json"),
        "pasted_share": 1,
        "photo_share": 0.2,
    }
    examples = Examples(
        open_dataset(write_labelled(tmp_path / "site", 2)), Recipe.load("default", changes)
    )
    assert (
        sum(shipped_classes().id("vehicle") in examples[number].labels for number in range(20))
        >= 15
    )
    assert np.array_equal(examples[7].rgb, examples[7].rgb)


@given(st.integers(0, 1000))
def test_what_is_drawn_lies_on_the_ground_and_is_labelled(seed):
    (picture, labels), classes = scene(0), shipped_classes()
    drawn, relabelled = picture.copy(), labels.copy()
    Painter(classes)(drawn, relabelled, np.random.default_rng(seed))
    new, water = relabelled != labels, classes.id("water")
    assert set(relabelled[new]) <= {water, classes.id("obstacle")}
    assert (classes.table("shape")[labels[relabelled == water]] == "flat").all()
    assert not new.any() or (drawn != picture).any(2)[new].mean() > 0.9

import numpy as np
import pytest

from benchmarks.link_channel import Scenery
from offroad_perception.video.link.capture import FreezeWatch, Stamps
from offroad_perception.video.link.marking import RED, marked_stale

scenery = Scenery()


def test_only_a_believable_stamp_gives_an_age():
    stamps = Stamps()
    assert stamps.age_s(0, 0.1) is None
    assert stamps.age_s(998, 1000) == 2
    assert [stamps.age_s(stamp, 1000) for stamp in (998, 997, 5, 6, 2000)] == [None] * 5
    assert stamps.age_s(999, 1000) is None and stamps.age_s(999.5, 1000) == 0.5


def watch(overlay, camera, frames=15):
    freeze = FreezeWatch(0)
    for number in range(frames):
        now = number / 30
        freeze.see_overlay(overlay(number), now)
        if freeze.needs_camera(now):
            freeze.see_camera(camera(number).ravel(), now)
    return freeze.frozen_s(now), freeze.needs_camera(now)


def moving_above_still_ground(number):
    return np.vstack([scenery(number)[:90], scenery(0)[90:]])


def test_a_live_overlay_needs_no_look_at_the_camera():
    assert watch(scenery, scenery) == (0, False)


def test_a_frozen_camera_is_dated_from_when_it_froze_though_the_overlay_varies():
    assert watch(moving_above_still_ground, lambda _: scenery(0))[0] == pytest.approx(14 / 30)


def test_a_bonnet_or_flat_colour_ahead_is_not_a_frozen_camera():
    assert watch(moving_above_still_ground, moving_above_still_ground) == (0, True)


@pytest.mark.parametrize("shape", [(8, 8), (481, 641), (1280, 720)])
def test_the_mark_fits_any_picture_and_leaves_the_original_alone(shape):
    picture = np.full((*shape, 3), (10, 200, 10), np.uint8)
    marked = marked_stale(picture, 1.0, "caméra\0")
    assert marked.shape == picture.shape and tuple(marked[-1, -1]) == RED
    assert (picture[..., 1] == 200).all()

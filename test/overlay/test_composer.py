import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offroad_perception.overlay.composer import Composer
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.segmentation.result import Segmentation

CLASSES = shipped_classes()
PICTURE = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
both_styles = pytest.mark.parametrize("style", ["soft", "flat"])


def box(left, top, right, bottom):
    return np.s_[top:bottom, left:right]


def landscape(**things):
    """A trail that bends off to the left, through grass, under trees; and things by class."""
    mask = np.full((360, 640), CLASSES.id("grass"), np.uint8)
    mask[:170] = CLASSES.id("high_vegetation")
    cv2.fillConvexPoly(
        mask, np.array([(100, 200), (130, 200), (400, 359), (150, 359)]), CLASSES.id("rough_trail")
    )
    for name, place in things.items():
        mask[place] = CLASSES.id(name)
    return Segmentation(mask, np.full_like(mask, 255), np.zeros_like(mask))


def sharp(segmentation, style="soft", age_s=0.0, composer=None, time_s=10.0):
    composer = composer or Composer(CLASSES, OverlaySettings(style=style))
    return (composer.compose(PICTURE, time_s, segmentation, age_s) == PICTURE).all(2)


@both_styles
def test_the_route_is_untouched_and_the_background_is_not(style):
    kept = sharp(scene := landscape(), style)
    assert kept[scene.mask == CLASSES.id("rough_trail")].all()
    assert kept[box(450, 0, 640, 200)].mean() < 0.01


def test_the_styles_keep_the_same_pixels_and_draw_the_rest_their_own_way():
    assert (sharp(landscape(), "soft") == sharp(landscape(), "flat")).mean() > 0.999
    drawn = {
        style: Composer(CLASSES, OverlaySettings(style=style, tint=0)).compose(
            PICTURE, 1, landscape()
        )
        for style in ("soft", "flat", "semantic", "camera")
    }
    trees = box(450, 0, 640, 150)
    assert (drawn["flat"][trees] == CLASSES.palette[CLASSES.id("high_vegetation")]).all()
    assert drawn["soft"][trees].std() < 15 and drawn["soft"][trees].mean() == pytest.approx(
        127.5, abs=2
    )
    assert np.array_equal(drawn["semantic"], CLASSES.paint(landscape().mask))
    assert drawn["camera"] is PICTURE


@both_styles
@given(
    x=st.integers(10, 630),
    y=st.integers(10, 350),
    name=st.sampled_from(["person", "water", "obstacle", "vehicle"]),
)
def test_one_pixel_of_hazard_anywhere_keeps_its_surroundings(style, x, y, name):
    assert sharp(landscape(**{name: np.s_[y, x]}), style)[box(x - 10, y - 10, x + 10, y + 10)].all()


@both_styles
@pytest.mark.parametrize(
    ("called", "place"),
    [
        ("high_vegetation", box(250, 270, 280, 350)),
        ("grass", box(300, 180, 340, 230)),
        ("high_vegetation", box(85, 145, 145, 200)),
        ("low_vegetation", box(70, 250, 140, 330)),
    ],
    ids=["on the trail", "straight ahead", "at the far end", "beside the trail"],
)
def test_a_person_or_lorry_that_the_mask_misses_is_still_sharp(style, called, place):
    assert sharp(landscape(**{called: place}), style)[place].all()


@both_styles
def test_a_bush_away_from_the_route_is_not_kept(style):
    assert (
        sharp(landscape(low_vegetation=(bush := box(560, 180, 620, 230))), style)[bush].mean()
        < 0.01
    )


@both_styles
def test_doubt_keeps_a_place_only_if_it_may_be_route_or_hazard(style):
    scene, walker, hedge = landscape(), box(560, 180, 580, 230), box(480, 20, 540, 80)
    scene.confidence[walker] = scene.confidence[hedge] = 120
    scene.concern[walker] = 100
    kept = sharp(scene, style)
    assert kept[walker].all() and kept[hedge].mean() < 0.01


def test_with_no_trail_in_sight_everything_is_sharp():
    assert sharp(landscape(grass=np.s_[170:])).all()


@both_styles
def test_a_region_turns_sharp_at_once_and_fades_slowly(style):
    composer, walker = Composer(CLASSES, OverlaySettings(style=style)), box(560, 180, 580, 230)
    scenes = [landscape(), landscape(person=walker)] + [landscape()] * 15
    kept = [
        sharp(scene, composer=composer, time_s=10 + index / 30)[walker].all()
        for index, scene in enumerate(scenes)
    ]
    assert not kept[0] and all(kept[1:5]) and not kept[-1]


@both_styles
def test_an_ageing_mask_keeps_more_and_at_last_everything(style):
    kept = [sharp(landscape(), style, age_s) for age_s in (0, 0.1, 0.3, 0.4, 0.49, 0.5)]
    shares = [each.mean() for each in kept]
    assert shares[0] < shares[1] < shares[2] < shares[3] < shares[4] == shares[5] == 1
    assert sharp(None, style).all()


@pytest.mark.parametrize("style", ["soft", "flat", "semantic"])
@given(width=st.integers(1, 700), height=st.integers(1, 700))
def test_any_size_comes_out_as_it_went_in(style, width, height):
    composer = Composer(CLASSES, OverlaySettings(style=style))
    assert composer.compose(cv2.resize(PICTURE, (width, height)), 1, landscape()).shape == (
        height,
        width,
        3,
    )

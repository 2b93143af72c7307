import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import SIZE, scene

from offroad_perception.comparison.trial import psnrs
from offroad_perception.video.quality import luma, rate_ratio, ssim_map, vmaf

PICTURE = scene(0)[0]
BLURRED = cv2.blur(PICTURE, (5, 5))


def test_psnr_is_opencvs_in_each_area():
    region = np.zeros(PICTURE.shape[:2], np.uint8)
    region[100:] = 255
    scores = psnrs([BLURRED], [PICTURE], [region])
    for area, rows in {
        "overall": np.s_[:],
        "region": np.s_[100:],
        "background": np.s_[:100],
    }.items():
        assert scores[area] == pytest.approx(cv2.PSNR(luma(BLURRED)[rows], luma(PICTURE)[rows]))


def test_ssim_and_vmaf_fall_with_blur():
    assert ssim_map(luma(PICTURE), luma(PICTURE)).mean() == pytest.approx(1, abs=1e-3)
    assert ssim_map(luma(BLURRED), luma(PICTURE)).mean() < 0.9
    assert vmaf([(PICTURE, PICTURE)] * 2, SIZE) > 95 > 60 > vmaf([(BLURRED, PICTURE)] * 2, SIZE)


@given(st.floats(0.2, 5))
def test_a_curve_at_a_multiple_of_the_rate_has_that_ratio(factor):
    curve = [(100, 30), (250, 33), (700, 35), (2000, 39)]
    assert rate_ratio(
        [(rate * factor, quality) for rate, quality in curve[1:]], curve
    ) == pytest.approx(factor)
    assert math.isnan(rate_ratio(curve[:2], curve[2:]))

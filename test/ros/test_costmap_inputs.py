from dataclasses import replace

import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from std_msgs.msg import Header
from terrain.stage import GRASS, Box, Mapping, ground, view_of

from offroad_perception.errors import InputError
from offroad_perception.launching.plan import make_plan
from offroad_perception.ros.messages import camera_info_message
from offroad_perception.ros.terrain_messages import to_depth
from offroad_perception.terrain.calibration import Calibration, to_calibration

SENSOR = Calibration(640, 480, 330.0, 330.0, 322.0, 236.0, "equidistant", (-0.03, 0.01, 0.0, 0.0))


def info_of(calibration, **changes):
    info = camera_info_message(calibration, (calibration.width, calibration.height), Header())
    for name, value in changes.items():
        setattr(info, name, value)
    return info


@pytest.mark.parametrize(
    ("changes", "read_out"),
    [
        ({}, np.s_[:, :]),
        ({"binning_x": 2, "binning_y": 2}, np.s_[::2, 1::2]),
        (
            {"roi": RegionOfInterest(x_offset=40, y_offset=150, width=400, height=300)},
            np.s_[150:450, 40:440],
        ),
        (
            {"binning_x": 2, "roi": RegionOfInterest(y_offset=200, width=500, height=280)},
            np.s_[200:, :500:2],
        ),
        ({"distortion_model": "fisheye", "d": [*SENSOR.distortion, 0.0]}, np.s_[:, :]),
    ],
    ids=["whole", "binned", "region", "both", "another spelling"],
)
def test_a_ground_point_lands_in_its_cell_whatever_is_read_out(changes, read_out):
    view = view_of([ground(), Box("grass", (3.6, 4.4), (0.6, 1.4))], lens=SENSOR)
    grid = Mapping().map.update(
        replace(
            view,
            mask=view.mask[read_out],
            confidence=view.confidence[read_out],
            calibration=to_calibration(info_of(SENSOR, **changes), rectified=False),
        )
    )
    middle = grid.window.centres(np.flatnonzero(grid.costs == GRASS)).mean(axis=0)
    assert middle == pytest.approx((4, 1), abs=0.05)


def test_a_rectified_image_follows_the_projection_matrix():
    info = info_of(SENSOR, p=np.array([250.0, 0, 300, 0, 0, 260, 200, 0, 0, 0, 1, 0]))
    assert to_calibration(info, rectified=True) == Calibration(640, 480, 250, 260, 300, 200)


@pytest.mark.parametrize(
    ("info", "problem"),
    [
        (CameraInfo(), "not calibrated"),
        (info_of(SENSOR, distortion_model="omni"), "unknown distortion_model"),
        (info_of(SENSOR, distortion_model=""), "unknown distortion_model"),
        (info_of(SENSOR, d=[]), "equidistant takes 4"),
    ],
)
def test_a_calibration_is_never_guessed(info, problem):
    with pytest.raises(InputError, match=problem):
        to_calibration(info, rectified=False)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"encoding": "bgr8"}, "16UC1 or 32FC1"),
        ({"header": Header(frame_id="depth")}, "not registered"),
        ({"height": 2}, "not the shape"),
        ({"data": bytes(5)}, "5 bytes of data"),
    ],
)
def test_unusable_depth_is_named(changes, problem):
    sound = {"width": 4, "height": 3, "step": 8, "encoding": "16UC1", "data": bytes(24)}
    assert to_depth(Image(**sound), "", SENSOR).shape == (3, 4)
    with pytest.raises(InputError, match=problem):
        to_depth(Image(**sound | changes), "", SENSOR)


def test_only_the_simulated_drive_gets_the_simulated_mount_and_pose():
    def costmap(**arguments):
        return next(each for each in make_plan("teleop", arguments).nodes if each.name == "costmap")

    assert not costmap().parameters and not costmap().remappings
    simulated = costmap(source="sim", mount_height_m="3", mount_pitch_deg="0", mount_yaw_deg="9")
    assert simulated.parameters == {"mount_height_m": 1.2, "mount_pitch_deg": 8}
    assert simulated.remappings == {"odom": "simulation/odom"}

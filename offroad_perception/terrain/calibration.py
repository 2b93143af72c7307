"""A camera's lens: which ray each pixel sees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from offroad_perception.arrays import Array, check_size
from offroad_perception.errors import InputError, unknown

COEFFICIENT_COUNTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)


@dataclass(frozen=True)
class Calibration:
    """Intrinsics as in sensor_msgs/CameraInfo: pixel centres lie at whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = (0.0,) * 5
    # The pinhole that its pictures fit once the distortion is undone, if that is known.
    rectified: "Calibration | None" = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy, *self.distortion]).all():
            raise InputError("the calibration holds a value that is not a number")
        if min(self.fx, self.fy) <= 0:
            raise InputError("the camera is not calibrated: its focal length is zero")
        check_size(self.width, self.height)
        if self.model not in COEFFICIENT_COUNTS:
            raise unknown("distortion_model", self.model, COEFFICIENT_COUNTS)
        if len(self.distortion) not in (counts := COEFFICIENT_COUNTS[self.model]):
            raise InputError(
                f"{self.model} takes {' or '.join(map(str, counts))} distortion coefficients, "
                f"not {len(self.distortion)}"
            )

    @classmethod
    def pinhole(cls, width: int, height: int, field_of_view_deg: float) -> "Calibration":
        """An ideal lens with this horizontal field of view."""
        focal = width / 2 / math.tan(math.radians(field_of_view_deg) / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def projection(self) -> Array:
        return np.column_stack([(self.rectified or self).matrix, np.zeros(3)])

    def resized(self, width: int, height: int) -> "Calibration":
        """The same view, stretched to another number of pixels."""
        across, down = width / self.width, height / self.height
        return replace(
            self,
            width=width,
            height=height,
            fx=self.fx * across,
            fy=self.fy * down,
            cx=(self.cx + 0.5) * across - 0.5,
            cy=(self.cy + 0.5) * down - 0.5,
            rectified=self.rectified and self.rectified.resized(width, height),
        )

    def for_frames(self, width: int, height: int) -> "Calibration":
        """`resized`, for frames of the same shape. Another shape is a crop, of we know not what."""
        if abs(width * self.height / (height * self.width) - 1) > 0.01:
            raise InputError(
                f"the calibration is for {self.width}x{self.height}, which is not the shape of "
                f"these {width}x{height} frames: calibrate at this size"
            )
        return self.resized(width, height)

    def pixels(self, points: Array) -> Array:
        """Where `points` (n, 3) of the optical frame appear; NaN for those that cannot."""
        ahead = points[:, 2] > 1e-6
        on_plane = np.where(ahead[:, None], points, 1.0)
        on_plane = on_plane / on_plane[:, 2:]
        pixels = self._distort(on_plane)
        # Far off the axis a distortion polynomial folds back, putting unseen ground in the picture.
        honest = np.hypot(*(self.rays(pixels) - on_plane)[:, :2].T) < 0.01
        return np.where((ahead & honest)[:, None], pixels, np.nan)

    def rays(self, pixels: Array) -> Array:
        """The directions (n, 3), with z = 1, that `pixels` (n, 2) see in the optical frame."""
        points = np.ascontiguousarray(pixels, np.float64).reshape(-1, 1, 2)
        lens = self.matrix, np.array(self.distortion)
        if self.model == "equidistant":
            on_plane = cv2.fisheye.undistortPoints(points, *lens)
        else:
            on_plane = _undistort(points, *lens, R=None, P=None, criteria=_UNTIL_CONVERGED)
        return np.column_stack([on_plane.reshape(-1, 2), np.ones(len(points))])

    def _distort(self, points: Array) -> Array:
        project: Any = cv2.fisheye if self.model == "equidistant" else cv2
        still = np.zeros(3)
        pixels, _ = project.projectPoints(
            points.reshape(-1, 1, 3), still, still, self.matrix, np.array(self.distortion)
        )
        return pixels.reshape(-1, 2)


# OpenCV 5 folded undistortPointsIter into undistortPoints.
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


def pinhole_of(width: int, height: int, matrix: Sequence[float]) -> Calibration:
    """From the rows of a camera matrix or of a projection matrix, one after another."""
    (fx, _, cx, *_), (_, fy, cy, *_), _ = np.reshape(matrix, (3, -1)).tolist()
    return Calibration(width, height, fx, fy, cx, cy)


def to_calibration(info: Any, rectified: bool) -> Calibration:
    """From a CameraInfo, for the part of the sensor that is read out, however it is binned."""
    calibration = pinhole_of(info.width, info.height, info.p if rectified else info.k)
    model = {"fisheye": "equidistant"}.get(info.distortion_model, info.distortion_model)
    distortion = tuple(map(float, info.d))
    # A fisheye with no coefficients is still no pinhole.
    if not rectified and (any(distortion) or model not in ("", "plumb_bob", "rational_polynomial")):
        if model == "equidistant" and not any(distortion[4:]):  # some drivers pad it to five
            distortion = distortion[:4]
        calibration = replace(calibration, model=model, distortion=distortion)
    roi = info.roi
    if not (roi.width and roi.height):
        return calibration
    cx, cy = calibration.cx - roi.x_offset, calibration.cy - roi.y_offset
    return replace(calibration, width=roi.width, height=roi.height, cx=cx, cy=cy)

"""Calibration files, as ROS's camera_calibration and OpenCV's sample write them."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError, loading, naming, refuse_near_miss
from offroad_perception.files import read_yaml
from offroad_perception.terrain.calibration import Calibration, pinhole_of

KEYS = {
    "image_width",
    "image_height",
    "camera_matrix",
    "distortion_model",
    "distortion_coefficients",
}


def calibration_entries(calibration: Calibration) -> dict[str, Any]:
    """What `read_calibration` reads."""

    def matrix(values: Array) -> dict[str, Any]:
        return {"rows": len(values), "cols": values.shape[1], "data": values.ravel().tolist()}

    entries = {
        "image_width": calibration.width,
        "image_height": calibration.height,
        "camera_matrix": matrix(calibration.matrix),
        "distortion_model": calibration.model,
        "distortion_coefficients": matrix(np.array([calibration.distortion])),
    }
    if calibration.rectified:
        entries["projection_matrix"] = matrix(calibration.projection)
    return entries


def read_calibration(path: Path) -> Calibration:
    content = _read_xml(path) if path.suffix.lower() == ".xml" else read_yaml(path)
    with naming(path):
        matrix = _numbers(content, "camera_matrix")
        if len(matrix) != 9:
            raise InputError(f"camera_matrix needs 9 numbers, not {len(matrix)}")
        width, height = (int(_numbers(content, f"image_{s}")[0]) for s in ("width", "height"))
        distortion = _numbers(content, "distortion_coefficients")
        # OpenCV names no model, and four coefficients could be either lens.
        if content.get("fisheye_model"):
            content.setdefault("distortion_model", "equidistant")
        elif len(distortion) > 4:
            model = "plumb_bob" if len(distortion) == 5 else "rational_polynomial"
            content.setdefault("distortion_model", model)
        given = content.get("projection_matrix")
        projection = _numbers(content, "projection_matrix") if given else ()
        known = len(projection) == 12 and min(projection[0], projection[5]) > 0
        return replace(
            pinhole_of(width, height, matrix),
            model=str(_entry(content, "distortion_model")),
            distortion=distortion,
            rectified=pinhole_of(width, height, projection) if known else None,
        )


def _read_xml(path: Path) -> dict[str, Any]:
    with loading(path):
        root = ElementTree.parse(path).getroot()
    entries: dict[str, Any] = {each.tag: each.findtext("data", each.text or "") for each in root}
    numbers = {key: text.split() for key, text in entries.items() if key != "distortion_model"}
    return entries | numbers | {"fisheye_model": numbers.get("fisheye_model") == ["1"]}


def _entry(content: dict[Any, Any], key: str) -> Any:
    if content.get(key) in (None, []):
        refuse_near_miss("key", content.keys() - KEYS, [key])
        raise InputError(f"'{key}' is missing; the file has {', '.join(map(str, content))}")
    return content[key]


def _numbers(content: dict[Any, Any], key: str) -> tuple[float, ...]:
    entry = _entry(content, key)
    try:
        numbers = np.array(entry["data"] if isinstance(entry, dict) else entry, float).ravel()
        if len(numbers) and np.isfinite(numbers).all():
            return tuple(numbers.tolist())
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError(f"'{key}' must hold numbers only")

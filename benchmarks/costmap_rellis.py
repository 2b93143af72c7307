"""A real frame's labels, mapped, against the labelled lidar scan taken with it."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.costmap_rig import SETTINGS, clearance_m, lying_flat
from offroad_perception.arrays import Array
from offroad_perception.files import read_yaml
from offroad_perception.segmentation.classes import LETHAL, UNLABELLED, ClassSet
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.costs import UNKNOWN
from offroad_perception.terrain.mapper import TerrainMap, View
from offroad_perception.terrain.pose import Pose, pose_from_angles, pose_from_quaternion, transform
from offroad_perception.training.layouts import RELLIS_IDS

NEAR_M = 0.5


def read_frame(folder: Path, classes: ClassSet) -> tuple[View, Array, Array]:
    """The view, and the points and classes of the lidar returns that the camera also faces."""
    to_ours = np.full(256, UNLABELLED, np.uint8)
    to_ours[list(RELLIS_IDS)] = range(len(RELLIS_IDS))
    labels = to_ours[np.array(Image.open(next(folder.glob("frame*.png"))))]
    fx, fy, cx, cy = np.loadtxt(folder / "camera_info.txt").tolist()
    lens = Calibration(labels.shape[1], labels.shape[0], fx, fy, cx, cy)
    [link] = read_yaml(folder / "transforms.yaml").values()
    camera = pose_from_quaternion([*map(link["t"].get, "xyz"), *map(link["q"].get, "xyzw")])

    points = np.fromfile(next(folder.glob("*.bin")), "<f4").reshape(-1, 4)[:, :3].astype(float)
    ids = to_ours[np.fromfile(next(folder.glob("*.label")), "<u4") & 0xFF]
    pixels = lens.pixels(transform(np.linalg.inv(camera), points))
    used = ((pixels >= 0) & (pixels < labels.shape[::-1])).all(axis=1) & (ids != UNLABELLED)
    used &= np.hypot(*(points - camera[:3, 3])[:, :2].T) < SETTINGS.sight_range_m
    points, ids = points[used], ids[used]

    # The data set gives no mount, so it is measured against the scan's ground.
    levelled = np.linalg.inv(_plane(points[classes.table("shape")[ids] == "flat"]))
    mask = cv2.resize(labels, (448, 256), interpolation=cv2.INTER_NEAREST_EXACT)
    view = View(0, mask, np.full_like(mask, 255), lens, np.eye(4), levelled @ camera)
    return view, transform(levelled, points), ids


def _plane(points: Array) -> Pose:
    along_x, along_y, height = np.linalg.lstsq(
        np.insert(points[:, :2], 2, 1, axis=1), points[:, 2], rcond=None
    )[0]
    return pose_from_angles((0, 0, height), roll=np.arctan(along_y), pitch=-np.arctan(along_x))


def agreement(folder: Path, plain: bool = False) -> dict[str, float]:
    """Percentages, of the cells that hold a lidar return."""
    classes = ClassSet.load("rellis3d")
    view, points, ids = read_frame(folder, classes)
    grid = TerrainMap(lying_flat(classes) if plain else classes, SETTINGS).update(view)
    truth = np.full(grid.costs.shape, UNKNOWN, np.int8)
    cells, _ = grid.window.cells(points)
    np.maximum.at(truth.ravel(), cells, classes.table("cost")[ids].astype(np.int8))
    ours, lethal, drivable = grid.costs, truth == LETHAL, (truth != LETHAL) & (truth != UNKNOWN)
    both = (truth != UNKNOWN) & (ours != UNKNOWN)
    pixels = view.calibration.resized(*view.mask.shape[::-1]).pixels(
        transform(np.linalg.inv(view.camera), points)
    )
    columns, rows = pixels.clip(0).astype(int).T
    shares = {
        "same class in the two sets of labels themselves": view.mask[rows, columns] == ids,
        "same cost, where both know the cell": (ours == truth)[both],
        "lidar's lethal cells: lethal": ours[lethal] == LETHAL,
        "lidar's lethal cells: unknown": ours[lethal] == UNKNOWN,
        "lidar's lethal cells: drivable": ~np.isin(ours[lethal], (LETHAL, UNKNOWN)),
        f"the same, over {NEAR_M} m from a lethal cell": (
            (ours != UNKNOWN) & (clearance_m(grid) > NEAR_M)
        )[lethal],
        "lidar's drivable cells: lethal": ours[drivable] == LETHAL,
    }
    return {name: 100 * float(each.mean()) for name, each in shares.items()}

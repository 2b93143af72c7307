"""Masks, joined by the calibration, pose and depth of the moment that each was taken."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError, naming
from offroad_perception.ros.feed import Feed
from offroad_perception.ros.locating import Location, choose_locator
from offroad_perception.ros.masks import MaskFeed
from offroad_perception.ros.messages import seconds
from offroad_perception.ros.node import ERROR, PerceptionNode
from offroad_perception.ros.polled import PolledFeed
from offroad_perception.ros.terrain_messages import to_depth
from offroad_perception.segmentation.result import Segmentation
from offroad_perception.terrain.calibration import Calibration, to_calibration
from offroad_perception.terrain.mapper import View
from offroad_perception.terrain.pose import pose_from_angles
from offroad_perception.terrain.settings import CostmapSettings, MountSettings

WAITING_MASKS = 8
LONGEST_WAIT_S = 0.2  # for a pose or a depth image that comes later than its mask
SAME_FRAME_S = 0.035  # between a depth image's stamp and its mask's


@dataclass(frozen=True)
class _Mask:
    segmentation: Segmentation
    header: Header
    time_s: float


class ViewFeed:
    """Calls `arrived` after each mask; `take` then gives the newest view that is complete."""

    def __init__(self, node: PerceptionNode, arrived: Callable[[], None]) -> None:
        self._node, self._arrived, self._mount = node, arrived, node.settings[MountSettings]
        self.locator = choose_locator(node)
        self._masks: deque[_Mask] = deque(maxlen=WAITING_MASKS)
        self._depths: deque[Image] = deque(maxlen=15)
        self._info: CameraInfo | None = None
        self._depth_topic = node.settings[CostmapSettings].depth_topic
        if self._depth_topic:
            Feed(node, Image, self._depth_topic, self._depths.append)
        self._infos = PolledFeed(node, CameraInfo, "camera/camera_info", self._keep_info)
        MaskFeed(node, self._keep_mask)

    def _keep_info(self, info: CameraInfo) -> None:
        self._info = info

    def _keep_mask(self, segmentation: Segmentation, header: Header) -> None:
        self._masks.append(_Mask(segmentation, header, seconds(header.stamp)))
        self._arrived()

    def take(self) -> tuple[View, Location, Header] | None:
        """None while something is still on its way. Raises InputError for what is not."""
        self._infos.poll()
        if self._info is None:
            return None
        with naming(self._node.resolve_topic_name("camera/camera_info")):
            calibration = to_calibration(self._info, self._mount.image_is_rectified)
        masks = list(reversed(self._masks))
        overdue = len(masks) == WAITING_MASKS or masks[0].time_s - masks[-1].time_s > LONGEST_WAIT_S
        ready = [each for each in masks if not self._depth_topic or self._depth_for(each)]
        for mask in ready + (masks if overdue else []):
            if location := self.locator.locate(mask.header):
                while self._masks.popleft() is not mask:
                    pass
                return self._view(mask, location, calibration), location, mask.header
        if overdue:
            raise InputError(f"{self.locator.source} has no pose for the image's stamp")
        return None

    def _view(self, mask: _Mask, location: Location, calibration: Calibration) -> View:
        return View(
            mask.time_s,
            mask.segmentation.mask,
            mask.segmentation.confidence,
            calibration,
            vehicle=location.base @ pose_from_angles((0, 0, -self._mount.base_height_m)),
            camera=location.camera,
            depth=self._depth(mask, calibration) if self._depth_topic else None,
        )

    def _depth_for(self, mask: _Mask) -> Image | None:
        def apart_s(depth: Image) -> float:
            return abs(seconds(depth.header.stamp) - mask.time_s)

        nearest = min(self._depths, key=apart_s, default=None)
        return nearest if nearest and apart_s(nearest) <= SAME_FRAME_S else None

    def _depth(self, mask: _Mask, calibration: Calibration) -> Array | None:
        try:
            if not (message := self._depth_for(mask)):
                raise InputError("no depth image has the mask's stamp")
            return to_depth(message, mask.header.frame_id, calibration)
        except InputError as error:
            self._node.complain(f"{self._depth_topic}: {error}; mapping without depth", ERROR)
            return None

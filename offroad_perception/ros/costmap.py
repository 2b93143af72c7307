"""The costmap node: masks, laid on the ground where the camera was, as costs for Nav2."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from offroad_perception.errors import InputError, naming
from offroad_perception.ros.feed import Feed
from offroad_perception.ros.locating import Location, choose_locator
from offroad_perception.ros.masks import MaskFeed
from offroad_perception.ros.messages import seconds
from offroad_perception.ros.node import ERROR, PerceptionNode
from offroad_perception.ros.terrain_messages import to_calibration
from offroad_perception.ros.terrain_outputs import TerrainOutputs
from offroad_perception.segmentation.lookup import find_classes
from offroad_perception.segmentation.pace import Pace
from offroad_perception.segmentation.result import Segmentation
from offroad_perception.segmentation.settings import ModelSettings
from offroad_perception.sources.images import read_picture
from offroad_perception.terrain.costs import Costs
from offroad_perception.terrain.mapper import TerrainMap, View
from offroad_perception.terrain.pose import pose_from_angles
from offroad_perception.terrain.settings import CostmapSettings, MountSettings
from offroad_perception.terrain.watch import CameraWatch, JumpWatch

WAITING_MASKS = 6  # for their pose, which may come later than they do


class CostmapNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("costmap")
        self._mount, self._classes = (
            self.settings[MountSettings],
            find_classes(self.settings[ModelSettings]),
        )
        bonnet = None
        if self._mount.bonnet_mask:
            bonnet = read_picture(Path(self._mount.bonnet_mask).expanduser()).max(axis=2) > 127
        self._map = TerrainMap(self._classes, self.settings[CostmapSettings], bonnet)
        self._locator, self._outputs = choose_locator(self), TerrainOutputs(self)
        self._camera_watch, self._jump_watch, self._pace = CameraWatch(), JumpWatch(), Pace()
        self._waiting: deque[tuple[Segmentation, Header]] = deque(maxlen=WAITING_MASKS)
        self._info: CameraInfo | None = None
        self._last_stamp, self._frame = None, ""
        self.facts["pose from"] = self._locator.source
        Feed(self, CameraInfo, "camera/camera_info", lambda info: setattr(self, "_info", info))
        MaskFeed(self, self._take_mask)
        self.create_service(Trigger, "terrain/clear", self._clear)
        self.add_on_set_parameters_callback(self._check_class_names)

    def settings_changed(self) -> None:
        self._map.configure(self.settings[CostmapSettings])

    def _check_class_names(self, parameters: Sequence[Any]) -> SetParametersResult:
        try:
            for each in parameters:
                if each.name == "class_costs":
                    Costs(self._classes, replace(CostmapSettings(), class_costs=each.value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _clear(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._map.clear()
        response.success, response.message = True, "the map was cleared"
        self.get_logger().info(response.message)
        return response

    def _take_mask(self, segmentation: Segmentation, header: Header) -> None:
        self._waiting.append((segmentation, header))
        if self._info and self._pace.due(
            time.monotonic(), self.settings[CostmapSettings].grid_rate
        ):
            try:
                self._map_newest()
            except InputError as error:
                self.complain(f"no grid: {error}", ERROR)

    def _map_newest(self) -> None:
        with naming(self.resolve_topic_name("camera/camera_info")):
            calibration = to_calibration(self._info, self._mount.image_is_rectified)
        if not (found := self._newest_located()):
            return
        segmentation, header, location = found
        vehicle = location.base @ pose_from_angles((0, 0, -self._mount.base_height_m))
        view = View(
            seconds(header.stamp),
            segmentation.mask,
            segmentation.confidence,
            calibration,
            vehicle,
            location.camera,
        )
        self._camera_watch.check(view, self.settings[CostmapSettings].frozen_after_s)
        if location.has_odometry:
            self._require_fresh(header)
            if jump := self._jump_watch.jump(view, time.monotonic()):
                self._map.clear()
                self.complain(f"{jump}: the map was reset")
        else:
            self.complain(f"no odometry from {self._locator.source}: the grid is for viewing only")
        if not location.has_odometry or location.frame != self._frame:
            self._map.clear()
        self._frame = self.facts["frame"] = location.frame
        self._outputs.publish(self._map.update(view), location, float(vehicle[2, 3]), header.stamp)
        self.counts["grids"] += 1

    def _newest_located(self) -> tuple[Segmentation, Header, Location] | None:
        for index in reversed(range(len(self._waiting))):
            segmentation, header = self._waiting[index]
            if location := self._locator.locate(header):
                for _ in range(index + 1):
                    self._waiting.popleft()
                return segmentation, header, location
        if len(self._waiting) == WAITING_MASKS:
            raise InputError(f"{self._locator.source} has no pose for the image's stamp")
        return None

    def _require_fresh(self, header: Header) -> None:
        age_s = self.get_clock().now().nanoseconds * 1e-9 - seconds(header.stamp)
        if abs(age_s) > self.settings[CostmapSettings].max_mask_age_s:
            raise InputError(
                f"the mask is {age_s:.1f} s old, beyond max_mask_age_s (a bag needs use_sim_time)"
            )
        if header.stamp == self._last_stamp:
            raise InputError("the camera is frozen: its stamp does not advance")
        self._last_stamp = header.stamp

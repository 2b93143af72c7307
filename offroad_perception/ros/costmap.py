"""The costmap node: masks, laid on the ground where the camera was, as costs for Nav2."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.time import Time
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from offroad_perception.errors import InputError
from offroad_perception.ros.locating import Location
from offroad_perception.ros.node import ERROR, PerceptionNode
from offroad_perception.ros.terrain_outputs import TerrainOutputs
from offroad_perception.ros.views import ViewFeed
from offroad_perception.segmentation.lookup import find_classes
from offroad_perception.segmentation.pace import Pace
from offroad_perception.segmentation.settings import ModelSettings
from offroad_perception.sources.images import read_picture
from offroad_perception.terrain.costs import Costs
from offroad_perception.terrain.mapper import TerrainMap, View
from offroad_perception.terrain.settings import CostmapSettings, MountSettings
from offroad_perception.terrain.watch import CameraWatch, JumpWatch

FOLLOW_PERIOD_S = 0.2


class CostmapNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("costmap")
        self._classes = find_classes(self.settings[ModelSettings])
        bonnet_file = self.settings[MountSettings].bonnet_mask
        bonnet = read_picture(Path(bonnet_file).expanduser()) if bonnet_file else None
        self._map = TerrainMap(self._classes, self.settings[CostmapSettings], bonnet)
        self._camera_watch, self._jump_watch, self._pace = CameraWatch(), JumpWatch(), Pace()
        self._frame = self._camera_frame = ""
        self._outputs, self._views = TerrainOutputs(self), ViewFeed(self, self._update)
        self.facts["pose from"] = self._views.locator.source
        self.create_service(Trigger, "terrain/clear", self._clear)
        self.add_on_set_parameters_callback(self._check_class_names)
        self.every(FOLLOW_PERIOD_S, self._follow_blind)

    def settings_changed(self) -> None:
        self._map.configure(self.settings[CostmapSettings])

    def _update(self) -> None:
        try:
            due = self._pace.due(time.monotonic(), self.settings[CostmapSettings].grid_rate)
            if due and (taken := self._views.take()):
                self._map_view(*taken)
        except InputError as error:
            self.complain(f"no grid: {error}", ERROR)

    def _map_view(self, view: View, location: Location, header: Header) -> None:
        settings = self.settings[CostmapSettings]
        self._camera_watch.check_picture(view, settings.frozen_after_s)
        if location.has_odometry:
            self._camera_watch.check_stamp(view, self._now_s(), settings.max_mask_age_s)
            self._follow(view.time_s, location)
        else:
            source = self._views.locator.source
            self.complain(f"no odometry from {source}: the grid is for viewing only")
        if not location.has_odometry or location.frame != self._frame:
            self._map.clear()
        self._frame = self.facts["frame"] = location.frame
        self._camera_frame = header.frame_id
        grid = self._map.update(view)
        self._outputs.publish(grid, location, float(view.vehicle[2, 3]), header.stamp)
        self.counts["grids"] += 1

    def _follow(self, time_s: float, location: Location) -> None:
        if jump := self._jump_watch.jump(time_s, location.base, time.monotonic()):
            self._map.clear()
            self.complain(f"{jump}: the map was reset")

    def _follow_blind(self) -> None:
        """While there are no views: or driving on could not be told from odometry that restarts.

        It keeps to moments too old for a mask, so that the next view always comes after them.
        """
        time_s = self._now_s() - self.settings[CostmapSettings].max_mask_age_s - FOLLOW_PERIOD_S
        if self._jump_watch.is_behind(time_s):
            moment = Header(stamp=Time(seconds=time_s).to_msg(), frame_id=self._camera_frame)
            with contextlib.suppress(InputError):  # the next view will report it
                if location := self._views.locator.locate(moment):
                    self._follow(time_s, location)

    def _now_s(self) -> float:
        return self.get_clock().now().nanoseconds * 1e-9

    def _clear(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._map.clear()
        response.success, response.message = True, "the map was cleared"
        self.get_logger().info(response.message)
        return response

    def _check_class_names(self, parameters: Sequence[Any]) -> SetParametersResult:
        """The settings cannot check these themselves: they do not know the model."""
        try:
            for each in parameters:
                if each.name == "class_costs":
                    Costs(self._classes, CostmapSettings(class_costs=each.value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

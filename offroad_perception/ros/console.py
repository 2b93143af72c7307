"""The console node: the operator's web page."""

import json

from sensor_msgs.msg import Image
from std_msgs.msg import String

from offroad_perception.console.board import Board
from offroad_perception.console.browser import open_in_browser
from offroad_perception.console.plan_view import plan_view
from offroad_perception.console.server import ConsoleServer
from offroad_perception.console.settings import ConsoleSettings
from offroad_perception.errors import InputError
from offroad_perception.ros.link_costmap import CostmapFeed
from offroad_perception.ros.node import PerceptionNode
from offroad_perception.ros.switched_feed import SwitchedFeed
from offroad_perception.sources.encodings import to_picture
from offroad_perception.video.link.costmap import Costmap


class ConsoleNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("console")
        self._board = Board()
        wishes = self.create_publisher(String, "operator/wish", 10)
        self._server = ConsoleServer(
            self.settings[ConsoleSettings],
            self._board,
            lambda wish: wishes.publish(String(data=wish.to_json())),
        )
        self._feeds = (
            SwitchedFeed(self, Image, "operator/image", self._post_picture),
            SwitchedFeed(self, String, "operator/status", self._post_status),
        )
        self._costmaps: CostmapFeed | None = None
        self.every(0.25, self._follow_browsers)
        self.get_logger().info(f"the console is at {self._server.url}")
        if self.settings[ConsoleSettings].open_browser:
            open_in_browser(self._server.url)

    def close(self) -> None:
        self._server.close()

    def _follow_browsers(self) -> None:
        """With no browser open, nothing is subscribed to."""
        self.facts["watched"] = watched = self._board.watched
        for feed in self._feeds:
            feed.switch(watched)
        if watched and not self._costmaps:
            self._costmaps = CostmapFeed(self, "operator", self._post_map)
        elif self._costmaps and not watched:
            self._costmaps.close()
            self._costmaps = None

    def _post_picture(self, image: Image) -> None:
        self._board.post_picture(to_picture(image))

    def _post_status(self, status: String) -> None:
        try:
            self._board.post_status(dict(json.loads(status.data)))
        except (ValueError, TypeError):
            raise InputError("expected the receiver's JSON") from None

    def _post_map(self, costmap: Costmap) -> None:
        self._board.draw_map = lambda: plan_view(
            costmap.cells, costmap.resolution_m, *costmap.vehicle_on_grid()
        )

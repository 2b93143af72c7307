"""The two ends of the link: a camera to feed it, and an operator who watches."""

import json

import cv2
import numpy as np
from harness import wait_for
from sensor_msgs.msg import Image
from std_msgs.msg import String

from offroad_perception.ros.messages import image_message
from offroad_perception.video.link.marking import is_marked

GROUND = cv2.resize(np.random.default_rng(0).integers(40, 200, (9, 9, 3), np.uint8), (900, 900))


class Camera:
    """Sways, unless frozen."""

    def __init__(self, ros, topic):
        self.size, self.frozen, self.on, self.header = (160, 90), False, True, ros.header
        self._count = 0
        ros.repeat(Image, topic, self._frame)

    def picture(self):
        return GROUND[: self.size[1], self._count % 3 :][:, : self.size[0]]

    def _frame(self):
        self._count += not self.frozen
        return image_message(self.picture(), self.header()) if self.on else None


class Station:
    """What a receiver shows and says."""

    def __init__(self, ros, namespace="", most=5):
        self.images = ros.collect(Image, f"{namespace}/operator/image", most=most)
        self._statuses = ros.collect(String, f"{namespace}/operator/status")

    def says(self, **wanted):
        def status():
            latest = json.loads(self._statuses[-1].data) if self._statuses else {}
            return latest if wanted.items() <= latest.items() else None

        self._statuses.clear()
        return wait_for(status, f"a status with {wanted}")

    def shows(self, marked=False, where=lambda image: True):
        def found():
            images = [each for each in list(self.images) if where(each)]
            return [each for each in images if is_marked(each) == marked]

        self.images.clear()
        return wait_for(found, "a marked picture" if marked else "a live picture")[-1]

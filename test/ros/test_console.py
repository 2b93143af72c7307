import json
import re
from functools import partial

import cv2
import numpy as np
from harness import console_gives, wait_for
from sensor_msgs.msg import Image
from std_msgs.msg import String

from offroad_perception.ros.messages import image_message


def test_serves_the_topics_and_takes_no_pictures_while_nobody_looks(ros):
    console = ros.start("console", console_port=0)
    picture = np.full((45, 81, 3), 90, np.uint8)
    ros.repeat(Image, "operator/image", lambda: image_message(picture, ros.header()))
    ros.repeat(String, "operator/status", lambda: String(data='{"frame_rate": 7}'))
    wishes = ros.collect(String, "operator/wish")
    console.wait_to_say("the console is at")
    [port] = re.findall(r"http://127.0.0.1:(\d+)/", console.output)
    assert ros.diagnosis("console")[1]["watched"] == "False"
    assert not ros.node.count_subscribers("operator/image")

    ask = partial(console_gives, port)
    jpeg = wait_for(lambda: ask("/picture?0"))
    assert np.array_equal(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), picture)
    wait_for(lambda: json.loads(ask("/status")).get("frame_rate") == 7)
    wait_for(lambda: ask("/wish", '{"style": "flat"}') or wishes)
    assert json.loads(wishes[0].data)["style"] == "flat"
    taken = ros.node.get_subscriber_names_and_types_by_node("console", "/")
    assert all(topic.startswith("/operator/") for topic, _ in taken)

    wait_for(lambda: not ros.node.count_subscribers("operator/image"))
    assert console.interrupt() == 0

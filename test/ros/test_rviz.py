"""RViz shows nothing, and says nothing, when a display's topic or QoS is wrong."""

import yaml
from harness import wait_for
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from offroad_perception.files import shipped

TYPES = {
    "Image": "sensor_msgs/msg/Image",
    "Map": "nav_msgs/msg/OccupancyGrid",
    "PointCloud2": "sensor_msgs/msg/PointCloud2",
    "Pose": "geometry_msgs/msg/PoseStamped",
}


def displays(layout):
    content = yaml.safe_load(shipped("config", f"{layout}.rviz").read_text())
    return {each["Topic"]["Value"]: each for each in content["Visualization Manager"]["Displays"]}


def test_the_station_subscribes_to_nothing_across_the_radio():
    assert set(displays("station")) == {"operator/image", "operator/costmap"}


def test_every_display_matches_its_real_topic(ros):
    for node in ("segmentation", "costmap", "receiver"):
        ros.start(node)
    ros.start("camera", image_width=160, image_height=90, frame_rate=1)
    for topic, display in (displays("robot") | displays("station")).items():
        [publisher] = wait_for(lambda t=topic: ros.node.get_publishers_info_by_topic(t), topic)
        kind, offered = display["Class"].split("/")[1], publisher.qos_profile
        assert publisher.topic_type == TYPES[kind]
        reliability, durability = (
            display["Topic"][f"{name} Policy"].upper().replace(" ", "_")
            for name in ("Reliability", "Durability")
        )
        assert ReliabilityPolicy[reliability] == offered.reliability, topic
        assert DurabilityPolicy[durability] in (offered.durability, DurabilityPolicy.VOLATILE)
        assert kind != "Map" or durability == "TRANSIENT_LOCAL"

"""Small ROS 2 bags for tests to read."""

import cv2
import numpy as np
from rosbags.rosbag2 import CompressionFormat, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scenes import scene

STORE = get_typestore(Stores.ROS2_JAZZY)


def message(kind, **fields):
    header = STORE.types["std_msgs/msg/Header"](
        STORE.types["builtin_interfaces/msg/Time"](0, 0), ""
    )
    return STORE.types[f"sensor_msgs/msg/{kind}"](header=header, **fields)


def raw(picture):
    rgb = picture[..., ::-1].ravel()
    return message(
        "Image", height=180, width=320, encoding="rgb8", is_bigendian=0, step=960, data=rgb
    )


def compressed(picture):
    return message("CompressedImage", format="png", data=cv2.imencode(".png", picture)[1].ravel())


def info(picture):
    return message(
        "CameraInfo",
        height=180,
        width=320,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=np.array([200.0, 0, 160, 0, 200, 90, 0, 0, 1]),
        r=np.zeros(9),
        p=np.array([150.0, 0, 160, 0, 0, 150, 90, 0, 0, 0, 1, 0]),
        binning_x=0,
        binning_y=0,
        roi=STORE.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False),
    )


def write_bag(path, topics, storage=StoragePlugin.MCAP, compression=None, frames=3):
    writer = Writer(path, version=9, storage_plugin=storage)
    if compression:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, make in topics.items():
            kind = make(scene(0)[0]).__msgtype__
            connection = writer.add_connection(topic, kind, typestore=STORE)
            for number in range(frames):
                writer.write(
                    connection,
                    10**18 + number * 10**8,
                    STORE.serialize_cdr(make(scene(number)[0]), kind),
                )
    return path

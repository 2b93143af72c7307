import cv2
import numpy as np
import pytest
from harness import command
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scenes import scene

from offroad_perception.errors import InputError
from offroad_perception.sources.opening import calibration_of, open_recording, open_source
from offroad_perception.sources.settings import CameraSettings, RecordingSettings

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
        p=np.zeros(12),
        binning_x=0,
        binning_y=0,
        roi=STORE.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False),
    )


def write_bag(path, topics, storage=StoragePlugin.MCAP):
    with Writer(path, version=9, storage_plugin=storage) as writer:
        for topic, make in topics.items():
            kind = make(scene(0)[0]).__msgtype__
            connection = writer.add_connection(topic, kind, typestore=STORE)
            for number in range(3):
                writer.write(
                    connection,
                    10**18 + number * 10**8,
                    STORE.serialize_cdr(make(scene(number)[0]), kind),
                )
    return path


@pytest.mark.parametrize("make", [raw, compressed])
@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_bag_or_its_one_file_gives_its_frames_and_times(tmp_path, storage, make):
    bag = write_bag(tmp_path / "bag", {"/front/image_raw": make}, storage)
    for path in (bag, *bag.glob("bag*")):
        frames = list(open_recording(path).frames())
        assert [frame.time_s for frame in frames] == [0, 0.1, 0.2]
        assert np.array_equal(frames[2].picture, scene(2)[0])


def test_of_two_cameras_one_must_be_chosen_and_it_brings_its_calibration(tmp_path):
    topics = {
        "/front/image_raw/compressed": compressed,
        "/front/camera_info": info,
        "/rear/image_raw": raw,
    }
    bag = write_bag(tmp_path / "bag", topics)
    with pytest.raises(
        InputError, match="set bag_topic to one of /front/image_raw/compressed, /rear"
    ):
        open_recording(bag)
    with pytest.raises(InputError, match="did you mean '/rear/image_raw'"):
        open_recording(bag, RecordingSettings(bag_topic="/rear/image"))
    front, rear = (CameraSettings(source=str(bag), bag_topic=topic) for topic in list(topics)[::2])
    assert calibration_of(open_source(front), front).fx == 200
    assert calibration_of(open_source(rear), rear) is None

    assert (
        command(
            "segment", bag, "-o", tmp_path / "masks", "--bag-topic", "rear/image_raw"
        ).returncode
        == 0
    )
    assert len(list((tmp_path / "masks").iterdir())) == 3


def test_a_damaged_bag_is_named(tmp_path):
    (tmp_path / "cut.mcap").write_bytes(b"\x89MCAP0\r\n")
    with pytest.raises(InputError, match=r"cut\.mcap"):
        open_recording(tmp_path / "cut.mcap")

import cv2
import numpy as np
import pytest
from bags import compressed, info, raw, write_bag
from harness import command
from rosbags.rosbag2 import StoragePlugin
from scenes import difference, read_video, scene

from offroad_perception.errors import InputError
from offroad_perception.sources.opening import calibration_of, open_recording, open_source
from offroad_perception.sources.settings import CameraSettings, RecordingSettings
from offroad_perception.training.distillation.sampling import footage_files, sample_frames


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


def test_process_takes_a_bag(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/image_raw": raw}, StoragePlugin.SQLITE3)
    command("process", bag, "-o", tmp_path / "a.mkv", "--codec", "ffv1", "--style", "camera")
    assert np.array_equal(read_video(tmp_path / "a.mkv"), [scene(n)[0] for n in range(3)])


def test_distill_finds_a_bag_in_a_folder_and_samples_it(tmp_path):
    write_bag(tmp_path / "bag", {"/image_raw": raw})
    sample_frames(footage_files([tmp_path]), tmp_path / "frames", 10, 0.1, seed=0)
    first = cv2.imread(str(min((tmp_path / "frames").iterdir())))
    assert difference(first, scene(0)[0]) < 5


def test_a_damaged_bag_is_named(tmp_path):
    (tmp_path / "cut.mcap").write_bytes(b"\x89MCAP0\r\n")
    with pytest.raises(InputError, match=r"cut\.mcap"):
        open_recording(tmp_path / "cut.mcap")

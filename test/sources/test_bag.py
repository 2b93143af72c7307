import contextlib
import shutil
import sqlite3
from dataclasses import replace

import cv2
import numpy as np
import pytest
from bags import compressed, info, raw, write_bag
from harness import command, refused
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import CompressionMode, StoragePlugin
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


def processed(bag):
    result = command("process", bag, "-o", f"{bag}.mkv", "--codec=ffv1", "--style=camera")
    assert result.returncode == 0, result.stderr
    return read_video(f"{bag}.mkv")


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("compression", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_process_takes_a_bag_and_needs_no_metadata(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", {"/image_raw": raw}, storage, compression)
    (bag / "metadata.yaml").unlink()
    bag = bag.rename(tmp_path / "run #3, 50%?")
    assert np.array_equal(processed(bag), [scene(n)[0] for n in range(3)])


@pytest.mark.parametrize("compression", [None, CompressionMode.STORAGE], ids=["plain", "zstd"])
def test_process_takes_a_bag_whose_recorder_lost_power(tmp_path, compression):
    bag = write_bag(tmp_path / "bag", {"/image_raw": raw}, compression=compression, frames=20)
    whole = (bag / "bag.mcap").read_bytes()
    (bag / "bag_1.mcap").write_bytes(whole[: len(whole) * 5 // 6])
    (bag / "bag.mcap").rename(bag / "bag_0.mcap")
    (bag / "bag_2.mcap").write_bytes(bytes(4096))
    (bag / "metadata.yaml").write_text("")
    pictures = processed(bag)
    assert 30 < len(pictures) < 40
    assert np.array_equal(pictures, [scene(n % 20)[0] for n in range(len(pictures))])


def test_process_takes_what_a_killed_sqlite_recorder_left_in_its_log(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/image_raw": raw}, StoragePlugin.SQLITE3)
    with contextlib.closing(sqlite3.connect(bag / "bag.db3", isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute(
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp + 300000000, data FROM messages"
        )
        left = shutil.copytree(bag, tmp_path / "left")
    assert np.array_equal(processed(left), [scene(n % 3)[0] for n in range(6)])


def test_the_rate_is_the_cameras_own_and_time_runs_on_where_the_clock_was_set(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/image_raw": raw}, StoragePlugin.SQLITE3, frames=6)
    with contextlib.closing(sqlite3.connect(bag / "bag.db3", isolation_level=None)) as database:
        database.execute("UPDATE messages SET timestamp = timestamp % 1000000000 WHERE id < 3")
    source = open_recording(bag)
    assert source.frame_rate == pytest.approx(10, rel=1e-4)
    assert [each.time_s for each in source.frames()] == pytest.approx(np.arange(6) / 10, abs=1e-4)


def test_bad_frames_are_skipped_and_counted(tmp_path):
    faults = iter([{}, {}, {"step": 5}, {}])
    bag = write_bag(tmp_path / "bag", {"/image": lambda each: replace(raw(each), **next(faults))})
    result = command("segment", bag, "-o", tmp_path / "masks")
    assert refused(result, "1 of 3 images could not be read") and "a step of 5" in result.stderr


@pytest.fixture(scope="module")
def mcap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcap")
    return write_bag(folder / "bag", {"/image_raw": compressed}, frames=20) / "bag.mcap"


@given(st.floats(0, 1))
def test_wherever_it_is_cut_an_mcap_gives_whole_frames_or_says_it_has_none(mcap, share):
    cut = mcap.with_name("cut.mcap")
    cut.write_bytes(mcap.read_bytes()[: round(share * mcap.stat().st_size)])
    try:
        pictures = [frame.picture for frame in open_recording(cut).frames()]
    except InputError as error:
        assert "cut.mcap: holds no images" in str(error) and share < 0.9
    else:
        assert np.array_equal(pictures, [scene(n)[0] for n in range(len(pictures))])


@pytest.mark.parametrize("compression", [None, CompressionMode.FILE])
def test_distill_finds_a_bag_in_a_folder_and_samples_it(tmp_path, compression):
    write_bag(tmp_path / "bag", {"/image_raw": raw}, compression=compression)
    sample_frames(footage_files([tmp_path]), tmp_path / "frames", 10, 0.1, seed=0)
    first = cv2.imread(str(min((tmp_path / "frames").iterdir())))
    assert difference(first, scene(0)[0]) < 5


def test_a_damaged_bag_is_named(tmp_path):
    for name in ("noise.mcap", "noise.db3"):
        (tmp_path / name).write_bytes(bytes(range(256)) * 100)
        with pytest.raises(InputError, match=f"{name}: holds no images before its damage"):
            open_recording(tmp_path / name)

import itertools
import os

import av
import cv2
import numpy as np
import pytest
from scenes import difference, read_video, scene

from offroad_perception.errors import InputError
from offroad_perception.video.codecs import FFMPEG_NAMES, NVENC, choose_encoder
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import Encoder
from offroad_perception.video.settings import LIVE_CODECS, VideoSettings


def encoder(codec, bitrate="1M", **options):
    return Encoder(VideoSettings(codec=codec, bitrate=bitrate, encoder="software"), **options)


@pytest.mark.parametrize("codec", LIVE_CODECS)
def test_each_frame_comes_straight_back_at_its_size_and_colours(codec):
    sender, receiver = encoder(codec, "4M"), Decoder()
    sizes = [(848, 480), (720, 540), (641, 481), (180, 320)]
    for index, size in enumerate(np.repeat(sizes, 3, 0)):
        picture = cv2.resize(scene(index)[0], size)
        decoded = receiver.decode(sender.encode(picture, index / 30))
        assert decoded.shape == picture.shape and difference(decoded, picture) < 6
        assert np.abs(decoded.mean((0, 1)) - picture.mean((0, 1))).max() < 1.5


@pytest.mark.parametrize("codec", LIVE_CODECS)
def test_a_frame_sent_smaller_comes_back_in_place_and_in_its_colours(codec):
    picture = cv2.resize(scene(0)[0], (641, 481))
    sender = encoder(codec, "4M")
    small = sender.encode(picture, 0, size=(320, 240))
    decoded = Decoder().decode(small, (641, 481))
    assert small.size == (320, 240) and not sender.encode(picture, 0.03, size=(320, 240)).keyframe
    assert difference(decoded, picture) < difference(decoded[1:, 1:], picture[:-1, :-1])
    assert np.abs(decoded.mean((0, 1)) - picture.mean((0, 1))).max() < 1.5


@pytest.mark.parametrize("codec", LIVE_CODECS)
def test_ffmpeg_plays_the_stream_from_a_requested_keyframe(codec, tmp_path):
    sender = encoder(codec)
    frames = [sender.encode(scene(0)[0], index / 30, keyframe=index == 4) for index in range(10)]
    assert [frame.keyframe for frame in frames] == [index in (0, 4) for index in range(10)]
    (tmp_path / "stream").write_bytes(b"".join(frame.data for frame in frames[4:]))
    with av.open(
        str(tmp_path / "stream"), format="obu" if codec == "av1" else FFMPEG_NAMES[codec]
    ) as container:
        played = [frame.to_ndarray(format="bgr24") for frame in container.decode()]
    assert len(played) == 6 and difference(played[-1], scene(0)[0]) < 6


@pytest.mark.parametrize(
    ("codec", "clip", "frame_rate"),
    [
        *((codec, "atv_chase_b", 30) for codec in LIVE_CODECS),
        ("h264", "atv_chase_b", 12),
        ("h264", "forest_road_10hz", 10),
        ("av1", "forest_road_10hz", 10),
    ],
)
def test_the_rate_holds_in_every_second_and_follows_changes(data, codec, clip, frame_rate):
    pictures = read_video(data / "video" / f"{clip}.mp4")
    footage = enumerate(itertools.cycle(pictures + pictures[::-1]))
    sender = encoder(codec, keyframe_interval_s=60)  # which expects 30 frames a second
    for bitrate in (400_000, 650_000, 250_000):
        sender.bitrate = bitrate
        bits = [
            8 * len(sender.encode(picture, index / frame_rate).data)
            for index, picture in itertools.islice(footage, 3 * frame_rate)
        ]
        seconds = np.convolve(bits[frame_rate:], np.ones(frame_rate), "valid")
        assert seconds == pytest.approx(bitrate, rel=0.1)


@pytest.mark.parametrize("codec", LIVE_CODECS)
def test_an_encoder_makes_no_thread_real_time(codec):
    sender = encoder(codec)
    sender.encode(scene(0)[0], 0)
    policies = {os.sched_getscheduler(int(each)) for each in os.listdir("/proc/self/task")}  # noqa: PTH208
    assert not policies & {os.SCHED_FIFO, os.SCHED_RR}


def test_a_damaged_frame_is_refused_and_the_next_keyframe_recovers():
    sender, receiver = encoder("h264"), Decoder()
    good = sender.encode(scene(0)[0], 0)
    with pytest.raises(InputError, match="damaged"):
        receiver.decode(type(good)(good.data[: len(good.data) // 2], "h264", True, good.size))
    assert (
        difference(receiver.decode(sender.encode(scene(0)[0], 1, keyframe=True)), scene(0)[0]) < 12
    )


def test_auto_finds_an_encoder_that_works_and_nvenc_without_a_gpu_says_why():
    automatic = Encoder(VideoSettings())
    assert difference(Decoder().decode(automatic.encode(scene(0)[0], 0)), scene(0)[0]) < 8
    if automatic.name != NVENC["h264"]:
        with pytest.raises(InputError, match=r"h264_nvenc .*needs an NVIDIA GPU"):
            choose_encoder("h264", "nvenc")

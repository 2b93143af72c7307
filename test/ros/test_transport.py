"""The transport's encoders, seen at video/encoded."""

import contextlib
import itertools
from pathlib import Path

import av
import pytest
from harness import wait_for
from scenes import difference, scene
from sensor_msgs.msg import CompressedImage, Image

from offroad_perception.ros.messages import image_message
from offroad_perception.video.settings import LIVE_CODECS


@pytest.mark.parametrize("codec", LIVE_CODECS)
def test_a_frame_comes_out_without_another_to_push_it(ros, codec):
    ros.start("transport", codec=codec)
    encoded = ros.collect(CompressedImage, "video/encoded")
    overlay = ros.node.create_publisher(Image, "overlay/image", 1)

    def send(name):
        overlay.publish(image_message(scene(0)[0], ros.header(name)))

    wait_for(lambda: send("any") or encoded)
    names = map(str, itertools.count())

    def comes_out_alone():
        """The link may leave a frame out, so each try has a name of its own."""
        send(name := next(names))
        for _ in range(2):  # at least a second
            ros.diagnosis("transport")
        return encoded[-1].header.frame_id == name

    wait_for(comes_out_alone)
    assert encoded[-1].format == codec and encoded[-1].data


@pytest.mark.parametrize(
    ("topic", "package", "kind", "field"),
    [
        ("video/foxglove", "foxglove_msgs", "CompressedVideo", "format"),
        ("video/ffmpeg", "ffmpeg_image_transport_msgs", "FFMPEGPacket", "encoding"),
    ],
)
def test_other_viewers_messages_carry_video_that_ffmpeg_decodes(ros, topic, package, kind, field):
    messages = pytest.importorskip(f"{package}.msg", reason=f"{package} is not installed")
    ros.start("transport")
    packets = ros.collect(getattr(messages, kind), topic, most=10_000)
    ros.repeat(Image, "overlay/image", lambda: image_message(scene(0)[0], ros.header()))
    wait_for(lambda: len(packets) > 40)
    decoder, pictures = av.CodecContext.create(getattr(packets[0], field), "r"), []
    for packet in list(packets):
        with contextlib.suppress(av.InvalidDataError):  # before the first keyframe
            pictures += decoder.decode(av.Packet(bytes(packet.data)))
    assert difference(pictures[-1].to_ndarray(format="bgr24"), scene(0)[0]) < 6


@pytest.mark.skipif(any(Path("/dev").glob("nvidia[0-9]*")), reason="this machine has a GPU")
def test_an_encoder_with_no_device_is_refused_saying_why(ros):
    transport = ros.start("transport", encoder="nvenc")
    assert transport.wait() == 2 and "needs an NVIDIA GPU" in transport.output

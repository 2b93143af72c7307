import itertools

import cv2
import numpy as np
import pytest
from harness import wait_for
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import CompressedImage, Image

from offroad_perception.errors import InputError
from offroad_perception.ros.messages import fill, image_message
from offroad_perception.sources.encodings import ENCODINGS, to_picture

B, G, R = 40, 120, 200
Y, U, V = 132, 81, 170  # the same colour in BT.601, limited range
WIDTH, HEIGHT = 8, 6


def rows(*patterns, count=HEIGHT, width):
    return np.array(
        [np.resize(patterns[row % len(patterns)], width) for row in range(count)], np.uint8
    )


PIXELS = {
    "bgr8": rows([B, G, R], width=24),
    "8UC3": rows([B, G, R], width=24),
    "rgb8": rows([R, G, B], width=24),
    "bgra8": rows([B, G, R, 9], width=32),
    "rgba8": rows([R, G, B, 9], width=32),
    "yuv422": rows([U, Y, V, Y], width=16),
    "uyvy": rows([U, Y, V, Y], width=16),
    "yuv422_yuy2": rows([Y, U, Y, V], width=16),
    "yuyv": rows([Y, U, Y, V], width=16),
    "nv12": np.vstack([rows([Y], width=8), rows([U, V], count=3, width=8)]),
    "nv21": np.vstack([rows([Y], width=8), rows([V, U], count=3, width=8)]),
    "bayer_rggb8": rows([R, G], [G, B], width=8),
    "bayer_bggr8": rows([B, G], [G, R], width=8),
    "bayer_gbrg8": rows([G, B], [R, G], width=8),
    "bayer_grbg8": rows([G, R], [B, G], width=8),
}


def image(encoding, pixels, padding=0, **fields):
    padded = np.pad(pixels.view(np.uint8), ((0, 0), (0, padding)), constant_values=255)
    message = Image(width=WIDTH, height=HEIGHT, encoding=encoding, step=padded.shape[1], **fields)
    fill(message.data, padded)
    return message


def sixteen_bits(name, pixels, order):
    wide = (pixels.astype(int) * 256 + 3).astype(f"{order}u2")
    return image(f"{name}16", wide, padding=6, is_bigendian=int(order == ">"))


def is_our_colour(picture, tolerance=2):
    return picture.shape == (HEIGHT, WIDTH, 3) and np.abs(picture - [B, G, R]).max() <= tolerance


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", PIXELS)
def test_every_encoding_gives_the_right_colour(encoding, padding):
    assert is_our_colour(to_picture(image(encoding, PIXELS[encoding], padding)))


def through_the_overlay(ros, frames):
    """What each of `frames` comes out as, when they take turns on one topic."""
    for name, frame in frames.items():
        frame.header.frame_id = name
    ros.start("overlay")
    shown, turns = ros.collect(Image, "overlay/image"), itertools.cycle(frames.values())
    ros.repeat(type(frame), "camera/image_raw", turns.__next__, period_s=0.02)
    pictures = {}

    def all_are_out():
        pictures.update({each.header.frame_id: to_picture(each) for each in list(shown)})
        return pictures.keys() == frames.keys()

    wait_for(all_are_out)
    return pictures


def test_the_overlay_takes_every_raw_encoding(ros):
    frames = {}
    for name, pixels in (PIXELS | {"mono8": rows([77], width=WIDTH)}).items():
        frames[name] = image(name, pixels, padding=5)
        for order in "<>" * name.endswith("8"):
            frames[name + order] = sixteen_bits(name.removesuffix("8"), pixels, order)
    for name, picture in through_the_overlay(ros, frames).items():
        assert (picture == 77).all() if name.startswith("mono") else is_our_colour(picture), name


def test_the_overlay_takes_jpeg_png_and_compressed_bayer(ros):
    colour = PIXELS["bgr8"].reshape(HEIGHT, WIDTH, 3)
    payloads = {
        "jpeg": colour,
        "rgb8; jpeg compressed rgb8": colour,
        "rgb8; png compressed bgr8": colour,
        "bayer_rggb8; jpeg compressed bgr8": colour,
        "bayer_gbrg16; png compressed ": PIXELS["bayer_gbrg8"].astype("u2") * 256,
        **{
            f"{name}; {codec} compressed ": mosaic
            for name, mosaic in PIXELS.items()
            for codec in ("png", "jpeg")
            if name.startswith("bayer")
        },
    }

    def message(label, pixels):
        form = (
            (".png", pixels)
            if "png" in label
            else (".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 100])
        )
        return CompressedImage(format=label, data=cv2.imencode(*form)[1].tobytes())

    frames = {label: message(label, pixels) for label, pixels in payloads.items()}
    for label, picture in through_the_overlay(ros, frames).items():
        assert is_our_colour(picture), label


@given(
    st.sampled_from([*ENCODINGS, "jpeg", ""]),
    st.integers(0, 9),
    st.integers(0, 9),
    st.integers(0, 40),
    st.integers(0, 400),
)
def test_any_frame_is_either_converted_or_explained(encoding, width, height, step, length):
    message = Image(width=width, height=height, encoding=encoding, step=step, data=bytes(length))
    try:
        picture = to_picture(message)
    except InputError as error:
        assert "frame" in str(error) or "encoding" in str(error)
    else:
        assert picture.shape == (height, width, 3) and picture.dtype == np.uint8


@pytest.mark.skipif(not cv2.__version__.startswith("4"), reason="cv_bridge needs OpenCV 4")
def test_cv_bridge_reads_what_we_publish():
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed").CvBridge()
    picture = np.random.default_rng(0).integers(0, 256, (7, 9, 3), np.uint8)
    for pixels in (picture, picture[..., 0], picture[:5, :3]):
        assert np.array_equal(bridge.imgmsg_to_cv2(image_message(pixels, Image().header)), pixels)

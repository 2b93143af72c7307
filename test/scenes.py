"""Small files for tests to read, made from the simulated drive."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from PIL import Image

from offroad_perception.files import shipped
from offroad_perception.sources.simulation.drive import SimulatedDrive

SIZE = (320, 180)
BARS = np.repeat(np.uint8([[[30, 30, 220], [30, 200, 30], [220, 30, 30], [10, 10, 10]]]), 32, 1)
BARS = np.repeat(BARS, 64, 0)


@cache
def _drive():
    return SimulatedDrive(0, *SIZE)


@cache
def scene(number):
    """A picture and its true labels. Do not change them."""
    return _drive().picture(number / 2), _drive().truth(number / 2)[0]


def write_video(path, pictures, codec="libx264", rate=30, times_s=None, prepare=None, **attributes):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, {"crf": "10"} if "x26" in codec else {})
        stream.height, stream.width = pictures[0].shape[:2]
        for name, value in attributes.items():
            setattr(stream.codec_context, name, value)
        if prepare:
            prepare(stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "bgr24").reformat(
                format=stream.pix_fmt,
                dst_colorspace="itu709" if attributes.get("colorspace") == 1 else "itu601",
                dst_color_range=attributes.get("color_range", 1),
            )
            frame.pts = round(times_s[index] * rate) if times_s else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_hdr_video(path, picture, transfer):
    """In BT.2020, as HLG or PQ, with the picture's white at 203 cd/m2 (ITU-R BT.2100, BT.2408)."""
    to_2020 = np.array(
        [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    )
    nits = 203 * (picture[..., ::-1] / 255) ** 2.4 @ to_2020.T
    if transfer == ColorTrc.SMPTE2084:
        light = (nits / 10_000) ** 0.1593
        signal = ((0.8359 + 18.8516 * light) / (1 + 18.6875 * light)) ** 78.8438
    else:
        light = nits / 1000 * (nits / 1000 @ [0.2627, 0.678, 0.0593])[..., None] ** (1 / 1.2 - 1)
        bright = 0.1788 * np.log(12 * np.maximum(light, 1 / 12) - 0.2847) + 0.5599
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), bright)
    frame = av.VideoFrame.from_ndarray((65535 * signal).astype("u2"), "rgb48le")
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "10"}, pix_fmt="yuv420p10le")
        stream.width, stream.height = frame.width, frame.height
        tags = stream.codec_context
        tags.colorspace, tags.color_primaries, tags.color_trc = 9, ColorPrimaries.BT2020, transfer
        frame = frame.reformat(format=stream.pix_fmt, dst_colorspace="bt2020", dst_color_range=1)
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


def read_video(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def write_labelled(root, count=8):
    """A plain data set, with a train and a valid split."""
    for number in range(count + 2):
        split = root / ("train" if number < count else "valid")
        for folder in ("images", "masks"):
            (split / folder).mkdir(parents=True, exist_ok=True)
        picture, labels = scene(number)
        cv2.imwrite(str(split / "images" / f"{number}.png"), picture)
        Image.fromarray(labels).save(split / "masks" / f"{number}.png")
    (root / "classes.yaml").write_bytes(shipped("config", "classes", "offroad.yaml").read_bytes())
    return root


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()

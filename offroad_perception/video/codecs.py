"""FFmpeg's encoders, each set up to give one packet for each frame, at once."""

import math
import os
from fractions import Fraction

import av
from av.video.codeccontext import VideoCodecContext

from offroad_perception.errors import InputError
from offroad_perception.video.colour import BT601, LIMITED_RANGE
from offroad_perception.video.priority import priority_kept

SOFTWARE = {
    "h264": "libx264",
    "h265": "libx265",
    "av1": "libsvtav1",
    "vp9": "libvpx-vp9",
}
NVENC = {"h264": "h264_nvenc", "h265": "hevc_nvenc", "av1": "av1_nvenc"}
FFMPEG_NAMES = {codec: codec for codec in SOFTWARE} | {"h265": "hevc"}
DECODERS = FFMPEG_NAMES | {"av1": "libdav1d"}

BUFFER_S = 0.15  # the most that one frame, such as a keyframe, may take of the link
# Under so many frames a second, each second holds its rate only with a buffer of about one frame.
FEW_FRAMES, FRAMES_BUFFERED = 15, 1.35
SVT_SLACK_FRAMES = 0.28  # with less, SVT-AV1 settles under its rate
# x264 takes a new rate in its stride, but never above the one it was opened with.
HEADROOM = {"libx264": 2}
# Less work can afford a slower preset. Each is for up to so many pixels a second, a bit counting as
# eight pixels. The frame rate counts as at least 30, or a busy machine would be given more to do.
PRESETS = {
    "libx264": {16e6: "fast", 24e6: "faster", 45e6: "veryfast", math.inf: "superfast"},
    "libx265": {16e6: "veryfast", math.inf: "ultrafast"},
    "libsvtav1": {16e6: "8", 24e6: "9", 45e6: "10", math.inf: "11"},
}
PIXELS_PER_THREAD = 1280 * 720

# Adaptive quantisation and the psychovisual options move bits to smooth areas, which here are the
# background that we smoothed to save them.
_NVENC = {
    "preset": "p4",
    "tune": "ull",
    "rc": "cbr",
    "zerolatency": "1",
    "delay": "0",
    "forced-idr": "1",
}
OPTIONS = {
    "libx264": {
        "tune": "zerolatency",
        "forced-idr": "1",
        "x264-params": "aq-mode=0:psy=0:scenecut=0:weightp=0:trellis=1",
    },
    "libx265": {
        "tune": "zerolatency",
        "forced-idr": "1",
        "x265-params": "aq-mode=0:psy-rd=0:open-gop=0:repeat-headers=1:info=0:strict-cbr=1:"
        "log-level=none",
    },
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "7", "lag-in-frames": "0", "qmax": "63"},
    **dict.fromkeys(NVENC.values(), _NVENC),
}

os.environ.setdefault("SVT_LOG", "0")  # it prints a page of settings at each start


def open_encoder(
    name: str, size: tuple[int, int], frame_rate: float, bitrate: int, keyframe_interval: int
) -> VideoCodecContext:
    try:
        context = av.CodecContext.create(name, "w")
        assert isinstance(context, VideoCodecContext)
        context.width, context.height = size
        context.pix_fmt, context.colorspace, context.color_range = "yuv420p", BT601, LIMITED_RANGE
        context.framerate = Fraction(frame_rate).limit_denominator(1001)
        context.time_base = 1 / context.framerate
        ceiling = bitrate * HEADROOM.get(name, 1)
        context.bit_rate, context.gop_size, context.max_b_frames = ceiling, keyframe_interval, 0
        context.thread_type = "SLICE"
        context.thread_count = max(1, round(size[0] * size[1] / PIXELS_PER_THREAD))
        buffer = round(
            bitrate * (BUFFER_S if frame_rate >= FEW_FRAMES else FRAMES_BUFFERED / frame_rate)
        )
        options = {"minrate": str(ceiling), "maxrate": str(ceiling), "bufsize": str(buffer)}
        if presets := PRESETS.get(name):
            work = size[0] * size[1] * max(frame_rate, 30) + 8 * bitrate
            options["preset"] = presets[min(most for most in presets if work <= most)]
        context.options = options | (_svt(frame_rate) if name == "libsvtav1" else OPTIONS[name])
        with priority_kept():
            context.open()
        context.bit_rate = bitrate
    except (av.FFmpegError, ValueError) as error:
        reason = getattr(error, "strerror", "this FFmpeg was built without it")
        hint = " (it needs an NVIDIA GPU that has this encoder, and its driver)" * (
            name in NVENC.values()
        )
        raise InputError(f"{name} cannot encode {size[0]}x{size[1]}{hint}: {reason}") from None
    return context


def _svt(frame_rate: float) -> dict[str, str]:
    """It corrects its rate only once the buffer is emptier than optimal.

    At few frames a second that must be nearly full, and frames alike in size, which is slower.
    """
    if frame_rate >= FEW_FRAMES:
        levels, (size_ms, initial_ms, optimal_ms) = 1, (400, 300, 200)
    else:
        levels, size_ms = 0, round(1000 * max(BUFFER_S, 1 / frame_rate))
        initial_ms, optimal_ms = size_ms - 1, size_ms - round(1000 * SVT_SLACK_FRAMES / frame_rate)
    return {
        "svtav1-params": f"rtc=1:pred-struct=1:hierarchical-levels={levels}:lp=1:rc=2:"
        "undershoot-pct=100:overshoot-pct=100:"
        f"buf-sz={size_ms}:buf-initial-sz={initial_ms}:buf-optimal-sz={optimal_ms}"
    }


def choose_encoder(codec: str, wanted: str) -> str:
    """FFmpeg's name for the encoder to use. Being listed proves nothing, so NVENC is tried."""
    if wanted == "nvenc" and codec not in NVENC:
        raise InputError(f"NVENC has no {codec} encoder")
    if wanted != "software" and codec in NVENC:
        try:
            open_encoder(NVENC[codec], (640, 360), 30, 1_000_000, 30)
        except InputError:
            if wanted == "nvenc":
                raise
        else:
            return NVENC[codec]
    return SOFTWARE[codec]

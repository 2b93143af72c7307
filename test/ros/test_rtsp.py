"""A network camera, played by a real RTSP server on loopback."""

import contextlib
import shutil
import signal
import socket

import av
import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from harness import COMMAND, PATIENCE_S, wait_for
from rcl_interfaces.msg import Log
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image

from offroad_perception.ros.messages import seconds
from offroad_perception.sources.encodings import to_picture
from offroad_perception.sources.video import STREAM_TIMEOUTS_S

pytestmark = pytest.mark.skipif(
    not shutil.which("mediamtx"), reason="the RTSP server mediamtx is not on the PATH"
)
PASSWORD = "hunter2"
GREYS = 20  # frames are numbered by their brightness, over and over


class NetworkCamera:
    def __init__(self, ros, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"rtsp://admin:{PASSWORD}@{self.address}/live"
        allowed = [{"action": "publish"}, {"action": "read"}]
        configuration = {
            "rtspAddress": self.address,
            "rtspTransports": ["tcp"],
            "readTimeout": f"{PATIENCE_S}s",
            "authInternalUsers": [{"user": "admin", "pass": PASSWORD, "permissions": allowed}],
            "paths": {"live": None},
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
        }
        self._file = folder / "mediamtx.yml"
        self._file.write_text(yaml.safe_dump(configuration))
        self._ros, self._output, self.number = ros, None, 0

    def switch_on(self):
        self._server = self._ros.program("mediamtx", self._file)
        self._server.wait_to_say(self.address)
        options = {"rtsp_transport": "tcp", "timeout": str(PATIENCE_S * 10**6)}
        self._output = av.open(self.url, "w", "rtsp", container_options=options)
        self._stream = self._output.add_stream("libx264", 30, {"tune": "zerolatency", "g": "10"})
        self._stream.width, self._stream.height = 160, 96

    def pull_the_cable(self):
        self._server.process.send_signal(signal.SIGSTOP)

    def switch_off(self):
        if self._output:
            self._server.process.kill()
            self._server.wait()
            with contextlib.suppress(av.FFmpegError):
                self._output.close()

    def send(self):
        self.number += 1
        picture = np.full((96, 160, 3), 20 + 10 * (self.number % GREYS), np.uint8)
        frame = av.VideoFrame.from_ndarray(picture, "bgr24")
        frame.pts = self.number
        self._output.mux(self._stream.encode(frame))

    def frames_ahead_of(self, image):
        return (self.number - round((to_picture(image).mean() - 20) / 10)) % GREYS


@pytest.fixture
def network_camera(ros, tmp_path):
    camera = NetworkCamera(ros, tmp_path)
    yield camera
    camera.switch_off()


def test_it_is_awaited_held_back_one_frame_at_most_and_regained_with_no_password_shown(
    ros, network_camera, tmp_path
):
    images = ros.collect(Image, "camera/image_raw")
    said = ros.collect(DiagnosticArray, "/diagnostics"), ros.collect(Log, "/rosout")
    node = ros.start("camera", source=network_camera.url)

    def plays():
        images.clear()
        wait_for(lambda: network_camera.send() or len(images) > 15, "the stream")

    ros.diagnosis("camera", f"cannot open rtsp://{network_camera.address} as video")
    network_camera.switch_on()
    plays()
    for _ in range(5):  # in step: a frame is sent only once the one before the last has come out
        network_camera.send()
        wait_for(lambda: network_camera.frames_ahead_of(images[-1]) <= 1)
    assert network_camera.frames_ahead_of(images[-1]) <= 1

    network_camera.pull_the_cable()
    ros.diagnosis("camera", "no answer; trying again")
    last, before = (seconds(image.header.stamp) for image in images[:-3:-1])
    assert last - before < STREAM_TIMEOUTS_S[1], "the frame held back is not passed off as new"
    network_camera.switch_off()
    network_camera.switch_on()
    stranger = network_camera.url.replace("admin", "guest")
    refused = ros.program(*COMMAND, "record", "--source", stranger, "-o", tmp_path / "clips")
    plays()
    assert refused.wait() == 2 and "401 Unauthorized" in refused.output

    parameters = ros.call(GetParameters, "camera/get_parameters", names=["source"])
    network_camera.pull_the_cable()
    assert node.interrupt() == 0
    for text in (node.output, refused.output, *map(str, (*said, parameters))):
        assert network_camera.address in text and PASSWORD not in text
    assert not any(PASSWORD in log.read_text() for log in tmp_path.glob("*.log"))

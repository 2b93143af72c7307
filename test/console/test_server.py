import http.client
import math
import socket

import cv2
import numpy as np
import pytest

from offroad_perception.console.board import Board
from offroad_perception.console.plan_view import BEHIND_M, PALETTE, PIXELS, SIDE_M, plan_view
from offroad_perception.console.server import KEY_HEADER, ConsoleServer
from offroad_perception.console.settings import ConsoleSettings
from offroad_perception.errors import InputError
from offroad_perception.video.link.settings import Wish

OURS = {KEY_HEADER: "#"}


def ask(server, path, body=None, headers=OURS):
    connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def decoded(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def test_listens_on_loopback_alone_by_default(server):
    assert server.server_address[0] == "127.0.0.1" and "#" not in server.url


@pytest.mark.parametrize(
    "headers", [{}, OURS | {"Host": "elsewhere.example"}, OURS | {"Host": "["}]
)
def test_refuses_a_request_that_another_page_could_make(server, wishes, headers):
    for path in ("/status", "/picture?0", "/map"):
        assert ask(server, path, headers=headers)[0] == 403
    assert ask(server, "/wish", '{"style": "flat"}', headers)[0] == 403
    assert not wishes and not server.board.watched


def test_with_a_key_only_its_holder_is_answered(server):
    server.key = "secret"  # as it has beyond loopback
    assert ask(server, "/status")[0] == 403
    assert ask(server, "/status", headers={KEY_HEADER: "#secret", "Host": "station"})[0] == 200
    assert server.url.endswith("/#secret")


def test_serves_only_its_own_files(server):
    assert [ask(server, path)[0] for path in ("/", "/../server.py", "/page/")] == [200, 404, 404]


@pytest.mark.parametrize(
    "body, reason",
    [
        ('{"bitrate": 5}', "bitrate must be from"),
        ('{"model": "other"}', "unknown setting"),
        ('{"style": "<b>"}', "name of a style"),
        (b"\xff", "expected JSON"),
        (" " * 300, "expected a style"),
    ],
)
def test_a_bad_wish_gets_one_line(server, wishes, body, reason):
    status, answer = ask(server, "/wish", body)
    assert status == 400 and reason in answer.decode() and not wishes
    assert ask(server, "/wish", '{"bitrate": "1.5M"}')[0] == 200
    assert wishes == [Wish(bitrate=1_500_000)]


def test_a_browser_that_stops_reading_holds_up_nobody(server):
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    server.board.post_picture(noise)
    with socket.create_connection(server.server_address) as stalled:
        request = f"GET /picture?0 HTTP/1.1\r\nHost: localhost\r\n{KEY_HEADER}: #\r\n\r\n"
        stalled.sendall(20 * request.encode())
        assert stalled.recv(12) == b"HTTP/1.1 200"
        for shade in range(200):
            server.board.post_picture(np.full((8, 8, 3), shade, np.uint8))
        assert (decoded(ask(server, "/picture?1")[1]) == 199).all()


def test_a_port_in_use_is_one_line(server):
    with pytest.raises(InputError, match=r"already in use.*console_port"):
        ConsoleServer(ConsoleSettings(console_port=server.server_port), Board(), print)


@pytest.mark.parametrize("yaw", [0, 1, -2.5])
def test_a_hazard_ahead_and_to_the_left_is_drawn_there(yaw):
    cells = np.zeros((300, 300), np.int8)
    x = 15 + 8 * math.cos(yaw) - 3 * math.sin(yaw)
    y = 14 + 8 * math.sin(yaw) + 3 * math.cos(yaw)
    cells[round(10 * y) - 2 : round(10 * y) + 2, round(10 * x) - 2 : round(10 * x) + 2] = 100
    view = decoded(plan_view(cells, 0.1, 15, 14, yaw))
    down, across = (np.argwhere((view == PALETTE[100]).all(axis=2)).mean(axis=0) + 0.5) / PIXELS
    assert (SIDE_M * (1 - down) - BEHIND_M, SIDE_M * (0.5 - across)) == pytest.approx(
        (8, 3), abs=0.1
    )

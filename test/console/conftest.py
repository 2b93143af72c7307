import pytest

from offroad_perception.console.board import Board
from offroad_perception.console.server import ConsoleServer
from offroad_perception.console.settings import ConsoleSettings


@pytest.fixture
def wishes():
    return []


@pytest.fixture
def server(wishes):
    server = ConsoleServer(ConsoleSettings(console_port=0), Board(), wishes.append)
    yield server
    server.close()

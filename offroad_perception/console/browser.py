"""Opening the console for the user."""

import os
import subprocess
import sys


def open_in_browser(url: str) -> None:
    """Only on a desktop: elsewhere Python would start a text browser in the user's terminal."""
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        # The browser outlives us, and must not load ROS's copies of its libraries.
        environment = {name: each for name, each in os.environ.items() if name != "LD_LIBRARY_PATH"}
        subprocess.Popen(
            [sys.executable, "-S", "-m", "webbrowser", url],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

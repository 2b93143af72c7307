"""Where the operator's page is served."""

from dataclasses import dataclass

from offroad_perception.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ConsoleSettings(Settings):
    console_host: str = setting(
        "127.0.0.1",
        "The address that the console listens on. Beyond loopback, its URL carries a key.",
    )
    console_port: int = setting(8642, "The console's port; 0 for any free one.", between=(0, 65535))
    open_browser: bool = setting(False, "Open the console in a browser, if there is a desktop.")

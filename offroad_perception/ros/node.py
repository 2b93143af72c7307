"""What every node has: settings as parameters, diagnostics, and bad input as one line."""

import atexit
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile

from offroad_perception.errors import InputError
from offroad_perception.launching.nodes import NODE_SETTINGS
from offroad_perception.ros.parameters import Parameters
from offroad_perception.ros.ports import PortWatch
from offroad_perception.ros.shared_memory import shortage

# Newest wins. Reliable, because a reliable publisher serves subscribers of either kind.
NEWEST = QoSProfile(depth=1)

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
REPORT_PERIOD_S = 1.0
PROBLEM_LASTS_S = 1.5
LOG_AGAIN_AFTER_S = 30.0


class PerceptionNode(Node):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.settings = Parameters(self, NODE_SETTINGS[name], self.settings_changed)
        self.facts: dict[str, object] = {}  # shown in the diagnostics as they are
        self.counts: Counter[str] = Counter()  # shown there per second
        self._problems: dict[str, tuple[bytes, float]] = {}
        self._logged: dict[str, float] = {}
        self._reported_at = time.monotonic()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._ports = PortWatch()
        self.every(REPORT_PERIOD_S, self._report)

    def settings_changed(self) -> None:
        """For nodes that hand their settings on."""

    def close(self) -> None:
        """For nodes with threads to stop."""

    def start_again(self, reason: str) -> None:
        """As the same process, for what DDS sets up only once."""
        self.get_logger().info(f"{reason}: starting again")
        atexit.register(os.execv, sys.executable, sys.orig_argv)
        signal.raise_signal(signal.SIGTERM)  # the usual, clean way out

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """A timer that keeps going when /clock pauses."""
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def guarded(self, callback: Callable[[Any], None], topic: str) -> Callable[[Any], None]:
        """`callback`, but a bad message is named and skipped."""

        def take(message: Any) -> None:
            try:
                callback(message)
            except InputError as error:
                self.complain(f"{self.resolve_topic_name(topic)}: {error}", ERROR)

        return take

    def complain(self, problem: str, level: bytes = WARN) -> None:
        """Log it, though not again at once, and show it in the diagnostics while it recurs."""
        now = time.monotonic()
        self._problems[problem] = level, now
        kind = "".join(letter for letter in problem if not letter.isdigit())[:60]
        if now - self._logged.get(kind, -LOG_AGAIN_AFTER_S) >= LOG_AGAIN_AFTER_S:
            self._logged[kind] = now
            if level == ERROR:
                self.get_logger().error(problem)
            else:
                self.get_logger().warning(problem)

    def _report(self) -> None:
        if self._ports.is_deaf():
            self.start_again("Fast DDS has lost its port in shared memory")
        if problem := shortage(self.get_name()):
            self.complain(problem)
        now = time.monotonic()
        elapsed_s, self._reported_at = now - self._reported_at, now
        counts, self.counts = self.counts, Counter(dict.fromkeys(self.counts, 0))
        values = self.facts | {
            f"{name} a second": f"{count / elapsed_s:.1f}" for name, count in list(counts.items())
        }
        recent = [
            (about, problem)
            for problem, about in list(self._problems.items())
            if now - about[1] < PROBLEM_LASTS_S
        ]
        self._problems = {problem: about for about, problem in recent}
        (level, _), message = max(recent, default=((OK, now), "running"))
        status = DiagnosticStatus(
            level=level,
            name=self.get_fully_qualified_name().lstrip("/"),
            hardware_id="offroad_perception",
            message=message,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

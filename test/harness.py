"""Real nodes as real processes, and a node of our own that talks to them."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
import threading
import time

import psutil

PATIENCE_S = 60
COMMAND = (sys.executable, "-m", "offroad_perception")
DIES_WITH_US = ("setpriv", "--pdeathsig", "KILL")


def wait_for(condition, what="the condition", patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def finish(*words, **options):
    """Run a program to its end."""
    return subprocess.run(
        [*DIES_WITH_US, *map(str, words)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=5 * PATIENCE_S,
        **options,
    )


def command(*arguments, **options):
    """Run offroad-perception to its end."""
    return finish(*COMMAND, *arguments, **options)


def refused(result, message):
    return result.returncode == 2 and "Traceback" not in result.stderr and message in result.stderr


def launch_arguments(**arguments):
    return [f"{name}:={value}" for name, value in arguments.items()]


def console_gives(port, path, body=None):
    from offroad_perception.console.server import KEY_HEADER

    connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=PATIENCE_S)
    with contextlib.closing(connection):
        connection.request("POST" if body else "GET", path, body, {KEY_HEADER: "#"})
        return connection.getresponse().read()


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Program:
    """In a process group of its own, as a shell would start it."""

    def __init__(self, words, environment, log):
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [*DIES_WITH_US, *map(str, words)],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait_to_say(self, text):
        wait_for(lambda: text in self.output or self.process.poll() is not None, repr(text))
        assert text in self.output, self.output

    def wait(self, patience_s=PATIENCE_S):
        return self.process.wait(patience_s)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def children(self):
        running = self.process.poll() is None
        return psutil.Process(self.process.pid).children(recursive=True) if running else []

    def nodes(self):
        """By name, whether `run` or `ros2 launch` has started them."""
        found = {}
        for child in self.children():
            with contextlib.suppress(psutil.NoSuchProcess, ValueError):  # not, or not yet, a node
                words = child.cmdline()
                found[words[words.index("--ros-args") - 1].rpartition("/")[2]] = child
        return found


class Programs:
    """Starts programs, and on `close` ends them with all that they have started."""

    def __init__(self, folder, environment):
        self.environment = environment | {"ROS_LOG_DIR": str(folder)}
        self._folder, self._programs = folder, []

    def program(self, *words):
        log = self._folder / f"program-{len(self._programs)}.log"
        self._programs.append(Program(words, self.environment, log))
        return self._programs[-1]

    def start(self, node, **parameters):
        """One node, as `ros2 run` would start it."""
        words = [sys.executable, "-m", "offroad_perception.ros.main", node, "--ros-args"]
        for name, value in parameters.items():
            words += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        return self.program(*words)

    def run(self, launch, **arguments):
        return self.program(*COMMAND, "run", launch, *launch_arguments(**arguments))

    def close(self):
        children = [child for program in self._programs for child in program.children()]
        for program in self._programs:
            program.process.send_signal(signal.SIGINT)
        deadline = time.monotonic() + 15
        for program in self._programs:
            with contextlib.suppress(subprocess.TimeoutExpired):
                program.process.wait(max(0, deadline - time.monotonic()))
        for process in children + [program.process for program in self._programs]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        for program in self._programs:
            program.wait()
            print(program.output)  # pytest shows it if the test failed
        assert not any("Traceback" in program.output for program in self._programs)


class Ros(Programs):
    def __init__(self, domain, folder):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        from offroad_perception.ros.tuning import dds_profile

        super().__init__(folder, os.environ | {"ROS_DOMAIN_ID": str(domain)})
        self._reports = None
        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=domain)
        with dds_profile("camera"):
            self.node = rclpy.create_node("test", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._spinning = True
        self._spinner = threading.Thread(target=self._spin, daemon=True)
        self._spinner.start()

    def _spin(self):
        while self._spinning:
            self._executor.spin_once(0.05)

    def collect(self, kind, topic, qos=10, most=200):
        """A list that holds the newest messages."""
        messages = []

        def keep(message):
            messages.append(message)
            del messages[:-most]

        self.node.create_subscription(kind, topic, keep, qos)
        return messages

    def repeat(self, kind, topic, make, qos=10, period_s=0.05):
        """Publish what `make` returns, unless None, until the returned timer is cancelled."""
        publisher = self.node.create_publisher(kind, topic, qos)

        def publish():
            if (message := make()) is not None:
                publisher.publish(message)

        return self.node.create_timer(period_s, publish)

    def header(self, frame_id="camera_optical_frame"):
        from std_msgs.msg import Header

        return Header(stamp=self.node.get_clock().now().to_msg(), frame_id=frame_id)

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        assert client.wait_for_service(PATIENCE_S), f"no service {service}"
        future = client.call_async(kind.Request(**request))
        wait_for(future.done, f"an answer from {service}")
        return future.result()

    def set_parameter(self, node, name, value):
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def diagnosis(self, node, saying=""):
        """The next status from `node` whose message has `saying` in it, and its values."""
        from diagnostic_msgs.msg import DiagnosticArray

        if self._reports is None:
            self._reports = self.collect(DiagnosticArray, "/diagnostics", 50)
        self._reports.clear()

        def find():
            statuses = [status for report in list(self._reports) for status in report.status]
            return [each for each in statuses if each.name == node and saying in each.message]

        status = wait_for(find, f"{node} to report {saying!r}")[-1]
        return status, {each.key: each.value for each in status.values}

    def close(self):
        try:
            super().close()
        finally:
            self._spinning = False
            self._spinner.join(PATIENCE_S)
            assert not self._spinner.is_alive(), "a callback of the test's own is stuck"
            self._executor.shutdown(PATIENCE_S)
            self.node.destroy_node()
            self._context.shutdown()

"""Real nodes as real processes, and a node of our own that talks to them."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

PATIENCE_S = 60


def wait_for(condition, what="the condition", patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def command(*arguments, **options):
    """Run offroad-perception to its end."""
    words = [sys.executable, "-m", "offroad_perception", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=600, **options)


class Program:
    def __init__(self, words, environment, log):
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(words, env=environment, stdout=file, stderr=file)

    @property
    def output(self):
        return self._log.read_text()

    def wait_to_say(self, text):
        wait_for(lambda: text in self.output or self.process.poll() is not None, repr(text))
        assert text in self.output, self.output

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()


class Ros:
    def __init__(self, domain, folder):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        from offroad_perception.ros.tuning import dds_profile

        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder)}
        self._folder, self._programs, self._reports = folder, [], None
        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=domain)
        with dds_profile("camera"):
            self.node = rclpy.create_node("test", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._spinning = True
        self._spinner = threading.Thread(target=self._spin)
        self._spinner.start()

    def _spin(self):
        while self._spinning:
            self._executor.spin_once(0.05)

    def program(self, *words):
        log = self._folder / f"program-{len(self._programs)}.log"
        self._programs.append(Program(list(map(str, words)), self.environment, log))
        return self._programs[-1]

    def start(self, node, **parameters):
        """One node, as `ros2 run` would start it."""
        words = [sys.executable, "-m", "offroad_perception.ros.main", node, "--ros-args"]
        for name, value in parameters.items():
            words += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        return self.program(*words)

    def run(self, launch, **arguments):
        words = (f"{name}:={value}" for name, value in arguments.items())
        return self.program(sys.executable, "-m", "offroad_perception", "run", launch, *words)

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
        running = [each.process for each in self._programs if each.process.poll() is None]
        for process in running:
            process.send_signal(signal.SIGINT)
        for process in running:
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
        self._spinning = False
        self._spinner.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()
        for program in self._programs:
            print(program.output)  # pytest shows it if the test failed
            assert "Traceback" not in program.output

"""One camera, segmented into terrain classes: video for a remote driver and costs for Nav2."""

from offroad_perception.privacy import switch_off_telemetry

switch_off_telemetry()

"""A robot sends nothing to third parties, but several dependencies do unless told not to."""

import os
import sys


def switch_off_telemetry() -> None:
    """Call before any of them is imported: OpenVINO reports the import itself."""
    os.environ.update(
        OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1"
    )
    # Older OpenVINO releases ignore that variable; all use a stub when this import fails.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

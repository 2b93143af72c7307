"""How every program here ends: expected errors become one line and an exit status."""

import logging
import signal
import sys
from collections.abc import Callable

from offroad_perception.errors import InputError, one_line

BAD_INPUT = 2
INTERRUPTED = 130
TORCH_EXTRA = {"torch", "torchvision", "timm", "transformers", "accelerate", "safetensors"}
TORCH_EXTRA |= {"huggingface_hub", "onnx", "onnxscript"}


def run_plainly(name: str, work: Callable[[], int | None]) -> int:
    log = logging.getLogger("offroad_perception")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [logging.StreamHandler()], False
    # Both unwind, so that partial files are removed. A script's `&` starts us with SIGINT ignored.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.default_int_handler)
    try:
        return work() or 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except (InputError, OSError) as error:
        problem = one_line(error)
    except ModuleNotFoundError as error:
        problem = _install_advice(str(error.name).partition(".")[0])
    except ImportError as error:  # as when it was built against another NumPy
        problem = f"a package cannot load ({one_line(error):.200}): run offroad-perception doctor"
    print(f"{name}: error: {problem}", file=sys.stderr)
    return BAD_INPUT


def _install_advice(module: str) -> str:
    if module == "rclpy" or module.endswith(("_msgs", "_srvs")):
        return f"{module} is not installed: source your ROS 2, or use `make demo`"
    extra = "[torch]" if module in TORCH_EXTRA else "[distill]" * (module == "pydensecrf")
    return f"{module} is not installed: run pip install '.{extra}' in offroad_perception's folder"

"""The model folder: weights, their CPU form, and the model.yaml that vouches for them."""

import hashlib
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from offroad_perception.errors import InputError, naming
from offroad_perception.files import check_version, read_yaml
from offroad_perception.networks.names import ADAPTED, IMPORTED, NETWORKS
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.settings import REQUIRED, Settings, setting

FORMAT_VERSION = 1
MANIFEST = "model.yaml"
CPU_FORM = "cpu.onnx"
VOUCHED_FOR = ("*.safetensors", "config.json", CPU_FORM)


def _three_numbers(value: Any) -> tuple[float, ...]:
    try:
        first, second, third = map(float, value)
    except (TypeError, ValueError):
        raise ValueError("must be three numbers") from None
    return first, second, third


@dataclass(frozen=True, kw_only=True)
class Design(Settings):
    """A network and the input that it expects."""

    network: str = setting(REQUIRED, "Which network.", choices=(*NETWORKS, *ADAPTED, IMPORTED))
    width: int = setting(REQUIRED, "Frames are stretched to this width.", between=(32, 4096))
    height: int = setting(REQUIRED, "Frames are stretched to this height.", between=(32, 4096))
    channels: str = setting("rgb", "The order of the colours.", choices=("rgb", "bgr"))
    mean: tuple[float, ...] = setting(
        (123.675, 116.28, 103.53), "Taken from each channel's 0 to 255.", parse=_three_numbers
    )
    std: tuple[float, ...] = setting(
        (58.395, 57.12, 57.375), "Each channel is then divided by this.", parse=_three_numbers
    )
    temperature: float = setting(1.0, "Divides the logits, to calibrate.", between=(0.05, 20))

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    design: Design
    classes: ClassSet
    checksums: dict[str, str]

    @classmethod
    def open(cls, path: Path) -> "ModelFolder":
        content = read_yaml(path / MANIFEST)
        with naming(path / MANIFEST):
            check_version(content, FORMAT_VERSION)
            classes = ClassSet.from_entries(content.pop("classes", None))
            checksums = content.pop("sha256", None)
            if not isinstance(checksums, dict) or not checksums:
                raise InputError("'sha256' must list the model's files")
            return cls(path, Design.from_mapping(content), classes, checksums)

    @classmethod
    def seal(cls, path: Path, design: Design, classes: ClassSet) -> "ModelFolder":
        """Write the manifest for the weights that are in `path`."""
        files = [file for pattern in VOUCHED_FOR for file in sorted(path.glob(pattern))]
        checksums = {file.name: _checksum(file) for file in files}
        content = {"version": FORMAT_VERSION, **asdict(design), "classes": classes.entries()}
        text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=120)
        (path / MANIFEST).write_text(text + yaml.safe_dump({"sha256": checksums}))
        for file in files:  # safetensors leaves its files readable by their owner alone
            shutil.copymode(path / MANIFEST, file)
        return cls(path, design, classes, checksums)

    @property
    def has_cpu_form(self) -> bool:
        return CPU_FORM in self.checksums

    def verify(self) -> None:
        """Refuse weights that are missing, cut short, or from another model."""
        for name, checksum in self.checksums.items():
            file = self.path / str(name)
            if not file.is_file():
                raise InputError(f"{file} is missing: copy the whole model folder")
            if _checksum(file) != checksum:
                raise InputError(f"{file} is damaged, or belongs to another {MANIFEST}")


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()

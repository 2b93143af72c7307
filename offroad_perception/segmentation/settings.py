"""Which model to use, and where to run it."""

from dataclasses import dataclass

from offroad_perception.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    model: str = setting(
        "",
        "A model folder, or a transformers segmentation model's folder or hub name. "
        "Empty for the shipped model.",
    )
    classes: str = setting(
        "", "A class set, by name or file, whose entries replace the model's own of the same name."
    )


@dataclass(frozen=True, kw_only=True)
class SegmenterSettings(ModelSettings):
    device: str = setting(
        "auto", "Where the model runs; auto takes a usable GPU.", choices=("auto", "cpu", "cuda")
    )
    threads: int = setting(1, "CPU threads for the model; 0 for all cores.", between=(0, 256))


@dataclass(frozen=True, kw_only=True)
class PacedSettings(SegmenterSettings):
    mask_rate: float = setting(16.0, "The most masks a second.", between=(0.1, 1000), live=True)

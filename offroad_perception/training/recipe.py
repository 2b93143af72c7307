"""A recipe: everything that decides how a network is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, naming, unknown
from offroad_perception.files import check_version, read_yaml, shipped_or_own
from offroad_perception.networks.names import NETWORKS
from offroad_perception.settings import REQUIRED, Settings, setting

FORMAT_VERSION = 1
LOSS_NAMES = ("ce", "cal", "ohem", "balanced", "focal", "dice", "tversky")
SHARE = (0, 1)


def _loss(value: Any) -> str:
    names = [name.strip() for name in str(value).lower().split("+")]
    for name in names:
        if name not in LOSS_NAMES:
            raise unknown("loss", name, LOSS_NAMES)
    return "+".join(names)


@dataclass(frozen=True, kw_only=True)
class Phase(Settings):
    loss: str = setting(REQUIRED, f"A sum of {', '.join(LOSS_NAMES)}, like ce+cal.", parse=_loss)
    epochs: int = setting(REQUIRED, "The most epochs it may take.", between=(1, 100_000))
    learning_rate: float = setting(1e-3, "AdamW's rate at its peak.", between=(0, 1))
    patience: int = setting(
        0, "Stop after this many epochs with no better score; 0 never does.", between=(0, 100_000)
    )


def _phases(value: Any) -> tuple[Phase, ...]:
    if not isinstance(value, list | tuple) or not value:
        raise ValueError("must be a list, with a loss and epochs in each entry")
    return tuple(each if isinstance(each, Phase) else Phase.from_mapping(each) for each in value)


def _patterns(value: Any) -> tuple[str, ...]:
    return tuple(filter(None, map(str, value if isinstance(value, list | tuple) else [value])))


def _mislabelled(value: Any) -> tuple[str, ...]:
    if not all(" in " in entry for entry in _patterns(value)):
        raise ValueError("must have entries like 'water in images/0007.*'")
    return _patterns(value)


def _matches(image: Path, pattern: str) -> bool:
    return fnmatch(image.as_posix(), f"*/{pattern}")


@dataclass(frozen=True, kw_only=True)
class Recipe(Settings):
    network: str = setting("fast", "Which network to train.", choices=NETWORKS)
    pretrained: bool = setting(True, "Start the backbone from its published weights.")
    start_from: str = setting("", "A model to train further, in place of a new network.")
    classes: str = setting("", "The class set to learn, by name or file; empty for the data's own.")
    mapping: str = setting("", "A YAML file of 'data class: model class' lines.")
    width: int = setting(384, "The network's input width.", between=(64, 4096))
    height: int = setting(224, "The network's input height.", between=(64, 4096))
    phases: tuple[Phase, ...] = setting(REQUIRED, "The phases, in order.", parse=_phases)
    schedule: str = setting(
        "poly+cosine", "How the rate decays in a phase.", choices=("poly", "cosine", "poly+cosine")
    )
    weight_decay: float = setting(0.01, "AdamW's weight decay.", between=SHARE)
    backbone_rate: float = setting(1.0, "The backbone's share of the learning rate.", between=SHARE)
    frozen: tuple[str, ...] = setting(
        (), "Patterns of the names of weights that do not learn.", parse=_patterns
    )
    keep_last: bool = setting(False, "Keep the last epoch's weights, not those that tuned best.")
    batch_size: int = setting(8, "Images a step, in each process.", between=(2, 4096))
    passes: int = setting(1, "Passes over the data that make an epoch.", between=(1, 1000))
    confusion_steps: int = setting(
        0, "Renew CAL's confusion matrix this often; 0 for each epoch.", between=(0, 10**9)
    )
    seed: int = setting(0, "Decides weights, order and augmentation.", between=(0, 2**31))
    precision: str = setting(
        "auto",
        "Mixed precision; auto uses it where it is faster.",
        choices=("auto", "no", "bf16", "fp16"),
    )
    workers: int = setting(
        0, "Processes that load images; 0 loads between steps.", between=(0, 256)
    )
    tune_share: float = setting(
        0.1, "Share of the training images kept for choosing the checkpoint.", between=(0.01, 0.5)
    )
    set_aside: tuple[str, ...] = setting(
        (), "Patterns of image paths used for neither training nor tuning.", parse=_patterns
    )
    mislabelled: tuple[str, ...] = setting(
        (), "Entries 'CLASS in PATTERN': training labels to leave out.", parse=_mislabelled
    )
    augment: float = setting(1.0, "Strength of changes to view and colour.", between=(0, 2))
    degraded_share: float = setting(
        0.2, "Share of images given blur, compression, glare, dusk or fog.", between=SHARE
    )
    rare_boost: float = setting(
        0.0, "Draw images of classes rarer than this share of images more often.", between=SHARE
    )
    objects: str = setting("", "A COCO instances.json whose people, vehicles and animals to learn.")
    pasted_share: float = setting(0.5, "Share of images that get objects pasted in.", between=SHARE)
    photo_share: float = setting(
        0.06, "Share of images that are the objects' photos.", between=SHARE
    )
    drawn_share: float = setting(
        0.0, "Share of images that get puddles or boulders drawn in.", between=SHARE
    )
    detector: str = setting(
        "", "A transformers detector that tells people and vehicles among the labelled obstacles."
    )
    simulated_share: float = setting(
        0.0, "Share of images from the simulated drive.", between=SHARE
    )
    covered_share: float = setting(0.0, "Share of images with the lens covered.", between=SHARE)
    teacher: str = setting("", "A model whose probabilities to learn too.")
    kl_weight: float = setting(1.0, "The weight of the teacher's term, λ.", between=(0, 100))
    kl_temperature: float = setting(2.0, "Softens teacher and student alike.", between=(0.1, 20))
    half: bool = setting(False, "Store the weights in half precision, at half the size.")
    cpu_form: bool = setting(True, "Export the model's CPU form at the end.")

    @classmethod
    def load(cls, name: str, changes: Mapping[str, Any] = {}) -> "Recipe":
        """A shipped recipe by its name, or a user's by its path."""
        path = shipped_or_own(name, "recipes")
        content = read_yaml(path)
        with naming(path):
            check_version(content, FORMAT_VERSION)
            recipe = cls.from_mapping(content)
        return replace(recipe, **changes)

    def sets_aside(self, image: Path) -> bool:
        return any(_matches(image, pattern) for pattern in self.set_aside)

    def mislabelled_in(self, image: Path) -> list[str]:
        entries = (entry.split(" in ", 1) for entry in self.mislabelled)
        return [name.strip() for name, pattern in entries if _matches(image, pattern.strip())]

    def real_only(self) -> "Recipe":
        """Nothing pasted, drawn, simulated, covered or taught."""
        return replace(
            self, objects="", teacher="", drawn_share=0, simulated_share=0, covered_share=0
        )

    def unaltered(self) -> "Recipe":
        """Each image once, as it is."""
        return replace(self.real_only(), augment=0, degraded_share=0, passes=1)

    def lasting(self, epochs: int) -> "Recipe":
        """The same phases, in proportion, in `epochs` altogether."""
        if epochs < 1:
            raise InputError(f"epochs must be at least 1, not {epochs}")
        total, phases = sum(phase.epochs for phase in self.phases), []
        for phase in reversed(self.phases[1:]):
            if share := min(epochs - 1, max(1, round(epochs * phase.epochs / total))):
                phases.append(replace(phase, epochs=share))
            epochs, total = epochs - share, total - phase.epochs
        return replace(self, phases=(replace(self.phases[0], epochs=epochs), *reversed(phases)))

"""How a model is adapted. Each step of the method can be switched off."""

from dataclasses import dataclass

from offroad_perception.settings import setting
from offroad_perception.sources.settings import BagSettings


@dataclass(frozen=True, kw_only=True)
class DistillSettings(BagSettings):
    student: str = setting("", "The fast model to adapt; empty for the shipped one.")
    teacher: str = setting(
        "", "A model folder or transformers model; empty for DINOv2 under the shipped head."
    )
    mapping: str = setting("", "A YAML file of 'teacher class: student class' lines.")
    max_frames: int = setting(400, "The most frames to learn from.", between=(2, 20_000))
    min_change: float = setting(
        4.0, "Skip a frame this close to a kept one, in grey levels; 0 keeps all.", between=(0, 255)
    )
    crf: bool = setting(True, "Refine the teacher's labels with a dense CRF.")
    max_entropy: float = setting(
        0.45, "Leave out pixels whose entropy, from 0 to 1, is over this.", between=(0, 1)
    )
    dice: bool = setting(True, "Add the Dice loss to the cross-entropy.")
    kl_weight: float = setting(
        1.0, "The weight of the KL term, λ; 0 leaves it out.", between=(0, 100)
    )
    kl_temperature: float = setting(2.0, "Softens teacher and student alike.", between=(0.1, 20))
    guard: str = setting(
        "hazards",
        "The classes, with commas between, that stay at least as likely as the student had them. "
        "hazards is all of that role, and none is none.",
    )
    epochs: int = setting(8, "Epochs, each of about 500 augmented frames.", between=(1, 100_000))
    seed: int = setting(0, "Decides sampling and training.", between=(0, 2**31))
    cache: str = setting("", "A folder in which the teacher's work outlives the run.")

"""Model-labelled frames on disk. Each file is written whole and once, so a run can resume."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from offroad_perception.arrays import Array, Mask, Picture, shrink
from offroad_perception.files import atomically, fingerprint
from offroad_perception.progress import progress
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.sources.images import read_picture
from offroad_perception.training.distillation.refining import entropy, mask_unsure, refine
from offroad_perception.training.distillation.sampling import sample_frames
from offroad_perception.training.distillation.settings import DistillSettings
from offroad_perception.training.distillation.teacher import Teacher, resize_planes
from offroad_perception.training.examples import SOFT_STRIDE, Scene

FORMAT_VERSION = 1


@dataclass(frozen=True)
class TaughtFrames:
    """Serves the training loop as a labelled data set does."""

    frames: tuple[Path, ...]
    lessons: Path
    classes: ClassSet
    size: tuple[int, int]  # the student's
    settings: DistillSettings

    def __len__(self) -> int:
        return len(self.frames)

    def only(self, indices: Array) -> "TaughtFrames":
        return replace(self, frames=tuple(self.frames[index] for index in indices))

    def read(self, index: int) -> Scene:
        soft = self.probabilities(index)
        labels = mask_unsure(
            self.labels(index, self.settings.crf),
            entropy(soft),
            self.settings.max_entropy,
            self.classes,
        )
        return Scene(
            read_picture(self.frames[index]), labels, soft=soft if self.settings.kl_weight else None
        )

    def probabilities(self, index: int) -> Array:
        return np.load(self._file(index, "probabilities")).astype(np.float32)

    def labels(self, index: int, refined: bool) -> Mask:
        return np.load(self._file(index, "refined" if refined else "labels"))

    def teach(self, teacher: Teacher) -> None:
        """Work out whatever is not there yet."""
        small = self.size[0] // SOFT_STRIDE, self.size[1] // SOFT_STRIDE
        for index in progress(range(len(self)), "teaching"):
            if not self._file(index, "probabilities").exists():
                self._store(
                    index,
                    "probabilities",
                    teacher(read_picture(self.frames[index]), small).astype(np.float16),
                )
            kinds = ["labels", "refined"] if self.settings.crf else ["labels"]
            for kind in (kind for kind in kinds if not self._file(index, kind).exists()):
                full = resize_planes(self.probabilities(index), self.size)
                picture: Picture = shrink(read_picture(self.frames[index]), self.size)
                labels = (
                    refine(picture, full, self.classes) if kind == "refined" else full.argmax(0)
                )
                self._store(index, kind, labels.astype(np.uint8))

    def _file(self, index: int, kind: str) -> Path:
        return self.lessons / f"{self.frames[index].stem}-{kind}.npy"

    def _store(self, index: int, kind: str, content: Array) -> None:
        with atomically(self._file(index, kind)) as partial:
            np.save(partial, content)


def taught_frames(
    files: list[Path],
    cache: Path,
    teacher: Teacher,
    classes: ClassSet,
    size: tuple[int, int],
    settings: DistillSettings,
) -> TaughtFrames:
    """Folders are named for what went into them, so nothing stale is ever taken up."""
    sampling = settings.max_frames, settings.min_change, settings.seed, settings.bag_topic
    frames = cache / f"frames-{FORMAT_VERSION}-{fingerprint(*files, sampling)}"
    if not frames.exists():
        with atomically(frames) as partial:
            sample_frames(files, partial, *sampling)
    lessons = frames / f"teacher-{fingerprint(teacher.identity, classes, size)}"
    taught = TaughtFrames(tuple(sorted(frames.glob("*.jpg"))), lessons, classes, size, settings)
    taught.teach(teacher)
    return taught

"""From raw footage to a fast model for that site."""

import logging
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from offroad_perception.arrays import shrink
from offroad_perception.errors import InputError
from offroad_perception.files import atomically, fingerprint
from offroad_perception.networks.adapted import AdaptedNetwork
from offroad_perception.networks.fast import FastNetwork
from offroad_perception.networks.names import ADAPTED
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.segmentation.folder import ModelFolder
from offroad_perception.segmentation.lookup import find_model
from offroad_perception.segmentation.saving import save_model
from offroad_perception.segmentation.scoring import Scorer, stored_network
from offroad_perception.segmentation.settings import ModelSettings
from offroad_perception.sources.images import read_picture
from offroad_perception.training.datasets import slice_indices
from offroad_perception.training.distillation.cache import TaughtFrames, taught_frames
from offroad_perception.training.distillation.refining import entropy
from offroad_perception.training.distillation.sampling import footage_files
from offroad_perception.training.distillation.settings import DistillSettings
from offroad_perception.training.distillation.teacher import Teacher
from offroad_perception.training.examples import Examples
from offroad_perception.training.loop import Trainer, start_engine
from offroad_perception.training.plots import plot_sheet
from offroad_perception.training.recipe import Phase, Recipe
from offroad_perception.training.report import write_record
from offroad_perception.training.run_folder import RunFolder

log = logging.getLogger(__name__)

FRAMES_AN_EPOCH = 500
LEARNING_RATE = 0.004
SHEET_ROWS = 8
MEASURE = "agreement with the teacher"


def distill(footage: list[Path], output: Path, settings: DistillSettings) -> float:
    """Resumes if it was interrupted. Returns the mean IoU with the teacher on frames kept back."""
    files = footage_files(footage)
    student = find_model(ModelSettings(model=settings.student))
    network = _adaptable(student, settings.guard)
    teacher = Teacher(settings.teacher, student.classes, settings.mapping)
    inputs = {
        "footage": fingerprint(*files),
        "weights": fingerprint(student.checksums, teacher.identity),
    }
    run = RunFolder(output, replace(settings, cache="").as_mapping() | inputs)
    run.claim()

    cache = Path(settings.cache).expanduser() if settings.cache else run.path
    taught = taught_frames(files, cache, teacher, student.classes, student.design.size, settings)
    _contact_sheet(taught, run.path / "contact-sheet.png")
    log.info("%d frames are model-labelled; see %s", len(taught), run.path / "contact-sheet.png")

    recipe = _recipe(settings, student, len(taught))
    learning, tuning = map(taught.only, slice_indices(len(taught), recipe.tune_share))
    design = replace(student.design, network=ADAPTED[network.original.whole], temperature=1)
    torch.manual_seed(settings.seed)
    examples = Examples(learning, recipe), Examples(tuning, recipe.unaltered())
    history = Trainer(
        start_engine(recipe), recipe, Scorer(network, design), *examples, measure=MEASURE
    ).fit(run)

    with atomically(output.resolve()) as folder:
        save_model(network, design, student.classes, folder)
        write_record(folder / "distill.yaml", settings, history, MEASURE)
        (run.path / "contact-sheet.png").replace(folder / "report" / "contact-sheet.png")
    run.remove()
    return max(record["score"] for record in history)


def _adaptable(student: ModelFolder, guard: str) -> AdaptedNetwork:
    network = stored_network(student)
    if not isinstance(network, FastNetwork | AdaptedNetwork):
        raise InputError(f"the student must be a fast network, not {student.design.network}")
    return AdaptedNetwork.of(network, student.design.temperature, _guarded(guard, student.classes))


def _guarded(guard: str, classes: ClassSet) -> list[bool]:
    if guard in ("hazards", "none"):
        return [guard == "hazards" and each.role == "hazard" for each in classes]
    ids = {classes.id(name.strip()) for name in guard.split(",")}
    return [id_ in ids for id_ in range(len(classes))]


def _recipe(settings: DistillSettings, student: ModelFolder, frames: int) -> Recipe:
    loss = "ce+dice" if settings.dice else "ce"
    return Recipe(
        width=student.design.width,
        height=student.design.height,
        phases=(Phase(loss=loss, epochs=settings.epochs, learning_rate=LEARNING_RATE),),
        passes=math.ceil(FRAMES_AN_EPOCH / frames),
        augment=0.6,
        kl_weight=settings.kl_weight,
        kl_temperature=settings.kl_temperature,
        seed=settings.seed,
    )


def _contact_sheet(taught: TaughtFrames, path: Path) -> None:
    rows, paint = {}, taught.classes.paint
    for index in np.unique(np.linspace(0, len(taught) - 1, SHEET_ROWS).astype(int)):
        heat = cv2.convertScaleAbs(entropy(taught.probabilities(index)), alpha=255)
        rows[f"frame {index}"] = [
            shrink(read_picture(taught.frames[index]), taught.size),
            paint(taught.labels(index, refined=False)),
            paint(taught.labels(index, refined=taught.settings.crf)),
            cv2.applyColorMap(cv2.resize(heat, taught.size), cv2.COLORMAP_INFERNO),
        ]
    after = "after the CRF" if taught.settings.crf else "the same: the CRF is off"
    plot_sheet(
        rows, ("image", "model-labelled by the teacher", after, "entropy"), taught.classes, path
    )

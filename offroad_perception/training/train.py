"""From labelled images and a recipe to a model folder with its report."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from offroad_perception.errors import InputError
from offroad_perception.files import atomically, fingerprint
from offroad_perception.networks.base import Network
from offroad_perception.networks.catalogue import build_network
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.segmentation.folder import Design, ModelFolder
from offroad_perception.segmentation.lookup import find_classes, find_model
from offroad_perception.segmentation.saving import save_model
from offroad_perception.segmentation.scoring import Scorer, stored_network
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import ModelSettings, SegmenterSettings
from offroad_perception.training.advice import with_detections, with_teaching
from offroad_perception.training.calibrate import fit_temperature
from offroad_perception.training.corrections import Corrected
from offroad_perception.training.datasets import Dataset, open_dataset
from offroad_perception.training.evaluation import Evaluation, evaluate
from offroad_perception.training.examples import Examples
from offroad_perception.training.layers import freeze
from offroad_perception.training.loop import TUNING_MIOU, Trainer, start_engine
from offroad_perception.training.recipe import Recipe
from offroad_perception.training.report import write_record, write_report
from offroad_perception.training.run_folder import RunFolder

log = logging.getLogger(__name__)

CLASSES_NEEDED = {
    "detector": ("obstacle", "person", "vehicle"),
    "drawn_share": ("obstacle", "water"),
    "covered_share": ("obstacle",),
}


def train(root: Path, output: Path, recipe: Recipe) -> Evaluation | None:
    """Resumes if it was interrupted. Of several processes, only the first returns the scores."""
    start = find_model(ModelSettings(model=recipe.start_from)) if recipe.start_from else None
    original = open_dataset(root, recipe.classes)
    classes = ClassSet.load(recipe.classes) if recipe.classes else (start or original).classes
    _check_classes(recipe, classes)
    data = Corrected.of(original.in_classes(classes, recipe.mapping), recipe)
    learning, tuning = _for_training(data, recipe).slice_off(recipe.tune_share)
    reporting = next((data.split(name) for name in ("valid", "test") if name in data.splits), None)
    run = RunFolder(output, _identity(recipe, learning))
    engine = start_engine(recipe)
    if engine.is_main_process:
        run.claim()
    census = data.only(
        learning.pairs + tuning.pairs + (reporting.pairs if reporting else ())
    ).census()
    if engine.is_main_process:
        log.info(
            "%s: %d images to learn from, %d to tune on", data.layout, len(learning), len(tuning)
        )
        log.info("training on %s, processes: %d", engine.device.type, engine.num_processes)

    torch.manual_seed(recipe.seed)
    network, design = _starting_point(recipe, classes, start)
    freeze(network, recipe.frozen)
    scorer, census = Scorer(network, design), census[: len(learning)]
    if recipe.detector:
        learning = with_detections(learning, census, recipe, run.path, engine)
    taught = with_teaching(learning, recipe, run.path, engine) if recipe.teacher else learning
    examples = Examples(taught, recipe, census)
    as_they_are = Examples(tuning, recipe.unaltered())
    history = Trainer(engine, recipe, scorer, examples, as_they_are).fit(run)
    engine.end_training()
    if not engine.is_main_process:
        return None

    # Calibrated on altered images, because the field is never as familiar as the tuning slice.
    temperature = fit_temperature(scorer, Examples(tuning, replace(recipe.real_only(), passes=3)))
    with atomically(output.resolve()) as folder:
        calibrated = replace(design, temperature=temperature)
        save_model(network, calibrated, classes, folder, recipe.cpu_form, recipe.half)
        write_record(folder / "recipe.yaml", recipe, history, TUNING_MIOU)
        scored: Dataset = reporting or tuning
        if not recipe.mapping and len(original.classes) < len(classes):
            scored = original.only(scored.pairs)  # the labels cannot tell the finer classes apart
        segmenter = Segmenter(SegmenterSettings(model=str(folder), threads=0))
        note = (
            "" if reporting else "These images also chose the checkpoint, so the scores flatter it."
        )
        evaluation = replace(evaluate(segmenter, scored), note=note)
        write_report(evaluation, segmenter, scored, folder / "report")
    run.remove()
    return evaluation


def _check_classes(recipe: Recipe, classes: ClassSet) -> None:
    for role in ("start_from", "teacher"):
        if name := getattr(recipe, role):
            names = find_classes(ModelSettings(model=name)).names
            if names != classes.names:
                raise InputError(f"{role} has the classes {', '.join(names)}, not those to learn")
    for key, needed in CLASSES_NEEDED.items():
        if getattr(recipe, key) and not set(needed) <= set(classes.names):
            raise InputError(f"{key} needs the classes {', '.join(needed)}")


def _for_training(data: Corrected, recipe: Recipe) -> Corrected:
    if "train" not in data.splits:
        raise InputError(f"the data has no train split, only {', '.join(data.splits)}")
    return data.only(
        pair for pair in data.split("train").pairs if not recipe.sets_aside(pair.image)
    )


def _starting_point(
    recipe: Recipe, classes: ClassSet, start: ModelFolder | None
) -> tuple[Network, Design]:
    if start is None:
        design = Design(network=recipe.network, width=recipe.width, height=recipe.height)
        return build_network(recipe.network, len(classes), recipe.pretrained), design
    design = replace(start.design, width=recipe.width, height=recipe.height, temperature=1)
    return stored_network(start), design


def _identity(recipe: Recipe, learning: Dataset) -> dict[str, Any]:
    images = fingerprint([pair.name for pair in learning.pairs], learning.classes.names)
    return replace(recipe, workers=0, cpu_form=True).as_mapping() | {"images": images}

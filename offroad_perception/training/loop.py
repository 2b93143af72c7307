"""The training loop. Accelerate supplies devices, mixed precision and several processes."""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import cv2
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.utils.data import DataLoader

from offroad_perception.errors import InputError
from offroad_perception.networks.base import resize
from offroad_perception.progress import progress
from offroad_perception.segmentation.scoring import Scorer
from offroad_perception.training.examples import Example, Examples
from offroad_perception.training.layers import learning, new_optimiser
from offroad_perception.training.losses import Prediction, distillation_loss, segmentation_loss
from offroad_perception.training.metrics import Scores
from offroad_perception.training.plots import plot_curves
from offroad_perception.training.recipe import Phase, Recipe
from offroad_perception.training.run_folder import RunFolder

log = logging.getLogger(__name__)

TUNING_MIOU = "tuning mIoU"
WARM_UP = 0.04  # of a phase
POLY_POWER = 0.9
FIRST_CONFUSION_STEPS = 200


def rate_factor(schedule: str, done: float) -> float:
    """The share of the peak learning rate when `done`, from 0 to 1, of a phase has passed."""
    decays = {"poly": (1 - done) ** POLY_POWER, "cosine": (1 + math.cos(math.pi * done)) / 2}
    chosen = [decays[name] for name in schedule.split("+")]
    return float(min(1, done / WARM_UP) * sum(chosen) / len(chosen))


def start_engine(recipe: Recipe) -> Accelerator:
    precision = recipe.precision
    if precision == "auto" and torch.cuda.is_available():
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    elif precision == "auto":
        precision = "bf16" if torch.cpu._is_avx512_bf16_supported() else "no"
    torch.backends.cudnn.benchmark = True
    return Accelerator(mixed_precision=precision, cpu=not torch.cuda.is_available())


@dataclass
class Progress:
    """How far a run has come."""

    phase: int = 0
    epoch: int = 0  # within the phase
    examples: int = 0
    best_miou: float = -1.0
    best_epoch: int = 0  # within the phase
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)


class Trainer:
    def __init__(
        self,
        engine: Accelerator,
        recipe: Recipe,
        scorer: Scorer,
        examples: Examples,
        tuning: Examples,
        measure: str = TUNING_MIOU,
    ) -> None:
        self._engine, self._recipe, self._measure = engine, recipe, measure
        self._examples, self._tuning = examples, tuning
        self._scorer = scorer.to(engine.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._learnt = {name for name, each in scorer.named_parameters() if each.requires_grad}
        self._model, self._optimiser = engine.prepare(scorer, new_optimiser(scorer, recipe))
        self._stride = recipe.batch_size * engine.num_processes
        self._steps = math.ceil(examples.per_epoch / self._stride)
        classes = len(examples.classes)
        # CAL's matrix, and the counts that will become the next.
        self._confusion, self._counts = torch.zeros(2, classes, classes, device=engine.device)
        self._at = Progress()

    def fit(self, run: RunFolder) -> list[dict[str, Any]]:
        """Train to the end, leave the best weights in place, and return each epoch's record."""
        if state := run.load():
            self._restore(state)
            log.info("resuming after epoch %d", len(self._at.history))
        at = self._at
        for phase in self._recipe.phases[at.phase :]:
            self._fit_phase(phase, run)
            self._scorer.load_state_dict(at.best_weights, strict=False)
            self._optimiser.state.clear()
            at.phase, at.epoch, at.best_epoch = at.phase + 1, 0, 0
        return at.history

    def _fit_phase(self, phase: Phase, run: RunFolder) -> None:
        at = self._at
        if {"cal", "balanced"} & set(phase.loss.split("+")) and not self._confusion.any():
            first = self._batches(
                self._examples, 0, min(self._steps, FIRST_CONFUSION_STEPS) * self._stride
            )
            self._confusion = self._confusion_over(first)
        batches = self._batches(
            self._examples, at.examples, (phase.epochs - at.epoch) * self._steps * self._stride
        )
        while at.epoch < phase.epochs and not 0 < phase.patience <= at.epoch - at.best_epoch:
            with learning(self._scorer):
                record = self._fit_epoch(phase, batches)
            confusion = self._confusion_over(self._batches(self._tuning, 0, self._tuning.per_epoch))
            miou = Scores(confusion.cpu().numpy()).miou
            at.epoch, at.examples = at.epoch + 1, at.examples + self._steps * self._stride
            at.history.append(record | {"phase": phase.loss, "score": miou})
            if miou > at.best_miou or self._recipe.keep_last:
                at.best_weights = self._weights()
            if miou > at.best_miou:
                at.best_miou, at.best_epoch = miou, at.epoch
            if self._engine.is_main_process:
                run.save(self._state())
                plot_curves(at.history, self._measure, run.path / "curves.png")
                log.info(
                    "%s, epoch %d of %d: loss %.3f, %s %.1f (%.1f s)",
                    *(phase.loss, at.epoch, phase.epochs, record["loss"]),
                    *(self._measure, miou, record["seconds"]),
                )

    def _fit_epoch(self, phase: Phase, batches: Iterator[Any]) -> dict[str, Any]:
        at, recipe = self._at, self._recipe
        torch.manual_seed(recipe.seed + at.examples + self._engine.process_index)
        total = torch.zeros((), device=self._engine.device)
        waited_s, started = 0.0, time.monotonic()
        steps: Iterable[int] = range(at.epoch * self._steps, (at.epoch + 1) * self._steps)
        for step in progress(steps, phase.loss) if self._engine.is_main_process else steps:
            asked = time.monotonic()
            batch = next(batches)
            waited_s += time.monotonic() - asked
            done = (step + 0.5) / (phase.epochs * self._steps)
            rate = phase.learning_rate * rate_factor(recipe.schedule, done)
            for group in self._optimiser.param_groups:
                group["lr"] = rate * group.get("share", 1)
            total += self._step(phase.loss, batch)
            if (step + 1) % (recipe.confusion_steps or self._steps) == 0:
                self._confusion = self._engine.reduce(self._counts, "sum")
                self._counts = torch.zeros_like(self._counts)
        loss = self._engine.reduce(total, "mean").item() / self._steps
        if not math.isfinite(loss):
            raise InputError("the loss is no longer a number: lower the recipe's learning_rate")
        return {"loss": loss, "seconds": time.monotonic() - started, "loading_seconds": waited_s}

    def _step(self, losses: str, batch: Any) -> Tensor:
        logits = self._model(batch.rgb)
        enlarged = resize(logits, batch.labels.shape)
        loss = segmentation_loss(losses, Prediction.of(enlarged, batch.labels, self._confusion))
        if batch.soft.numel():
            kl = distillation_loss(
                logits, resize(batch.soft, logits.shape), self._recipe.kl_temperature
            )
            loss = loss + self._recipe.kl_weight * kl
        self._engine.backward(loss)
        self._engine.clip_grad_norm_(self._model.parameters(), 5.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self._counts += _count(enlarged.detach(), batch.labels)
        return loss.detach()

    @torch.no_grad()
    def _confusion_over(self, batches: Iterable[Any]) -> Tensor:
        """Summed over all processes."""
        if self._engine.num_processes > 1:  # each has its own batch-norm statistics until now
            for buffer in self._scorer.buffers():
                torch.distributed.broadcast(buffer, 0)
        self._scorer.eval()
        counts = torch.zeros_like(self._counts)
        for batch in batches:
            counts += _count(resize(self._scorer(batch.rgb), batch.labels.shape), batch.labels)
        return self._engine.reduce(counts, "sum")

    def _batches(self, examples: Examples, first: int, count: int) -> Iterator[Any]:
        """This process's share of `count` examples."""
        mine = range(first + self._engine.process_index, first + count, self._engine.num_processes)
        loader: Any = DataLoader(
            examples,  # type: ignore[arg-type]
            self._recipe.batch_size,
            sampler=mine,
            num_workers=self._recipe.workers if examples is self._examples else 0,
            worker_init_fn=_one_thread,
            pin_memory=self._engine.device.type == "cuda",
            generator=torch.Generator(),  # or it would draw on the one that dropout uses
        )
        for batch in loader:
            yield Example(*(part.to(self._engine.device, non_blocking=True) for part in batch))

    def _weights(self) -> dict[str, Tensor]:
        """All that training changes, which leaves out a frozen backbone."""
        frozen = dict(self._scorer.named_parameters()).keys() - self._learnt
        state = self._scorer.state_dict()
        return {
            name: each.to("cpu", copy=True) for name, each in state.items() if name not in frozen
        }

    def _state(self) -> dict[str, Any]:
        return {
            "progress": vars(self._at),
            "weights": self._weights(),
            "optimiser": self._optimiser.state_dict(),
            "confusion": torch.stack([self._confusion, self._counts]),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        if state["weights"].keys() != self._weights().keys():
            raise InputError(
                "the checkpoint's layers have other names: resume with the libraries that began it"
            )
        self._at = Progress(**state["progress"])
        self._scorer.load_state_dict(state["weights"], strict=False)
        self._optimiser.load_state_dict(state["optimiser"])
        self._confusion, self._counts = state["confusion"].to(self._engine.device)


def _count(logits: Tensor, labels: Tensor) -> Tensor:
    classes = logits.shape[1]
    pairs = labels.long().clamp(max=classes) * classes + logits.argmax(1)
    return pairs.flatten().bincount(minlength=classes**2)[: classes**2].view(classes, classes)


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)

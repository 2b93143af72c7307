"""Temperature scaling: one number that makes confidence mean what it says."""

import torch

from offroad_perception.networks.base import resize
from offroad_perception.segmentation.classes import UNLABELLED
from offroad_perception.segmentation.scoring import Scorer
from offroad_perception.training.examples import Examples

MOST_EXAMPLES = 300
PIXEL_STEP = 37


@torch.no_grad()
def fit_temperature(scorer: Scorer, examples: Examples) -> float:
    """The temperature at which the labels of `examples` are likeliest."""
    temperatures = torch.logspace(-1, 2, 49, base=2)
    losses = torch.zeros_like(temperatures)
    for number in range(min(examples.per_epoch, MOST_EXAMPLES)):
        example = examples[number]
        labels = torch.from_numpy(example.labels).long()
        logits = scorer.eval()(torch.from_numpy(example.rgb)[None].to(scorer.scale.device))
        sampled = resize(logits.float(), labels.shape)[0].flatten(1)[:, ::PIXEL_STEP].cpu()
        losses += torch.nn.functional.cross_entropy(
            sampled / temperatures[:, None, None],
            labels.flatten()[::PIXEL_STEP].expand(len(temperatures), -1),
            ignore_index=UNLABELLED,
            reduction="none",
        ).sum(1)
    return round(temperatures[losses.argmin()].item(), 3) if losses.any() else 1.0

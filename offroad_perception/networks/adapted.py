"""The fast network adapted to a site, built so that it cannot forget a hazard.

Site footage seldom shows a person or a puddle, and a network trained on it would soon unlearn
them. So the original stays, frozen, and a second decoder learns the site. The original has the
first say on the guarded classes, and the second shares out whatever probability is left.
"""

import copy
from typing import Self

import torch
from torch import Tensor, nn

from offroad_perception.networks.base import Network
from offroad_perception.networks.fast import FastNetwork, Pyramid


class AdaptedNetwork(Network):
    guarded: Tensor  # 1.0 for each class whose probability never falls below the original's

    def __init__(self, classes: int, whole: bool) -> None:
        super().__init__()
        self.original = FastNetwork(classes, pretrained=False, whole=whole).requires_grad_(False)
        self.site = Pyramid(classes)
        self.register_buffer("guarded", torch.zeros(classes, 1, 1))

    @property
    def backbone(self) -> nn.Module:  # type: ignore[override]
        return self.original.backbone

    @classmethod
    @torch.no_grad()
    def of(
        cls, student: "FastNetwork | AdaptedNetwork", temperature: float, guarded: list[bool]
    ) -> "AdaptedNetwork":
        """Starts where `student` is. Its `temperature` is folded in, so the result has none."""
        if isinstance(student, FastNetwork):
            adapted = cls(len(guarded), student.whole)
            adapted.original.load_state_dict(student.state_dict())
            for each in adapted.original.decoder.classify.parameters():
                each.div_(temperature)
            adapted.site.load_state_dict(adapted.original.decoder.state_dict())
        else:
            adapted = copy.deepcopy(student)
        adapted.guarded[:, 0, 0] = torch.tensor(guarded)
        return adapted

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.original.eval()  # its batch norms must not drift either
        return self

    def forward(self, images: Tensor) -> Tensor:
        taps = self.original.backbone(images)
        site = self.site(taps)
        if self.training:  # the second decoder learns the teacher's whole answer by itself
            return site
        kept = self.original.decoder(taps).float().softmax(1) * self.guarded
        left = (1 - kept.sum(1, keepdim=True)).clamp(min=0)
        return (kept + left * site.float().softmax(1) + 1e-8).log()

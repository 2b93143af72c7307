"""The trials of one clip."""

import math
from dataclasses import dataclass

from offroad_perception.comparison.trial import Trial
from offroad_perception.video.quality import Curve, rate_ratio


@dataclass(frozen=True)
class Comparison:
    name: str
    raw_bitrate: float
    lossless: dict[str, float]  # by style
    trials: dict[tuple[str, str, int], Trial]  # by codec, style and the bitrate asked for

    @property
    def codecs(self) -> list[str]:
        return list(dict.fromkeys(codec for codec, _, _ in self.trials))

    def curve(self, codec: str, style: str, scoring: str, measure: str) -> Curve:
        chosen = (trial for key, trial in self.trials.items() if key[:2] == (codec, style))
        return [(trial.bitrate, trial.scores[scoring].get(measure, math.nan)) for trial in chosen]

    def bd_rate(self, codec: str, style: str, scoring: str, measure: str) -> float:
        """Percent more bits than plain video, for equal quality."""
        plain, styled = (self.curve(codec, each, scoring, measure) for each in ("camera", style))
        return 100 / rate_ratio(plain, styled) - 100

"""The trials of one clip as tables, plots and a picture."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from offroad_perception.comparison.trial import AREAS, SCORINGS, Trial
from offroad_perception.files import atomically
from offroad_perception.overlay.settings import STYLES
from offroad_perception.video.quality import Curve, rate_ratio

FORMAT_VERSION = 1
EXPLANATION = """\
PSNR is of luma, in dB. The region is what the model calls route or hazard.

There are two scorings. **Against the camera** is what the driver gets of the real scene.
**Against the composite** is the paper's: each style against its own picture before encoding, which
rewards a style for being simple.
"""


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

    def write(self, folder: Path) -> None:
        for name, text in (("tables.md", self.tables()), ("results.json", self._json())):
            with atomically(folder / name) as partial:
                partial.write_text(text)
        with atomically(folder / "curves.png") as partial:
            self._curves().savefig(partial, dpi=100)
        with atomically(folder / "side-by-side.png") as partial:
            partial.write_bytes(self._side_by_side())

    def tables(self) -> str:
        lossless = [("raw 4:2:0", self.raw_bitrate / 1e6)]
        lossless += [(f"{style}, FFV1", rate / 1e6) for style, rate in self.lossless.items()]
        parts = [f"# {self.name}\n", EXPLANATION, "## Lossless\n", table(("", "Mbit/s"), lossless)]
        for scoring in SCORINGS:
            header = (
                "Codec",
                "Style",
                "Asked, kbit/s",
                "Achieved",
                *(f"PSNR {area}" for area in AREAS),
                "VMAF",
            )
            rows = [
                (
                    codec,
                    style,
                    asked // 1000,
                    round(trial.bitrate / 1000),
                    *(trial.scores[scoring].get(each, math.nan) for each in (*AREAS, "vmaf")),
                )
                for (codec, style, asked), trial in self.trials.items()
            ]
            parts += [f"## Against the {scoring}\n", table(header, rows)]
        return "\n".join([*parts, self.summary()])

    def summary(self) -> str:
        columns = (
            ("camera", "region"),
            ("camera", "overall"),
            ("composite", "overall"),
            ("composite", "vmaf"),
        )
        header = [
            "Codec",
            "Style",
            "Camera: region PSNR",
            "Camera: overall PSNR",
            "Composite: PSNR",
            "Composite: VMAF",
        ]
        rows = [
            [codec, style]
            + [
                100
                / rate_ratio(
                    self.curve(codec, "camera", *column), self.curve(codec, style, *column)
                )
                - 100
                for column in columns
            ]
            for codec in self.codecs
            for style in STYLES
            if style != "camera"
        ]
        about = (
            "Percent more bits than plain video for equal quality; - where no quality is shared.\n"
        )
        return "\n".join(["## BD-rates\n", about, table(header, rows)])

    def _json(self) -> str:
        trials = [
            {"codec": codec, "style": style, "asked": asked, "achieved": trial.bitrate}
            | {
                scoring: {
                    key: None if math.isnan(value) else value for key, value in scores.items()
                }
                for scoring, scores in trial.scores.items()
            }
            for (codec, style, asked), trial in self.trials.items()
        ]
        return json.dumps(
            {"version": FORMAT_VERSION, "lossless": self.lossless, "trials": trials}, indent=1
        )

    def _curves(self) -> Figure:
        panels = {
            "PSNR in the region, against the camera": ("camera", "region"),
            "PSNR overall, against the composite": ("composite", "overall"),
            "VMAF, against the composite": ("composite", "vmaf"),
        }
        figure = Figure((13, 3.4 * len(self.codecs)), layout="constrained")
        for row, codec in zip(
            figure.subplots(len(self.codecs), 3, squeeze=False), self.codecs, strict=True
        ):
            for axes, (title, column) in zip(row, panels.items(), strict=True):
                for colour, style in enumerate(STYLES):
                    if (style, column[0]) != ("semantic", "camera"):  # it shows no real pixel
                        rates, qualities = np.array(self.curve(codec, style, *column)).T
                        axes.plot(rates / 1000, qualities, f"C{colour}.-", label=style)
                axes.set(title=f"{codec}: {title}", xlabel="kbit/s achieved")
            row[1].legend()
        return figure

    def _side_by_side(self) -> bytes:
        """The four styles through the first codec, at the lowest rate."""
        codec, _, lowest = next(iter(self.trials))
        panels = []
        for style in STYLES:
            trial = self.trials[codec, style, lowest]
            panel = cv2.copyMakeBorder(trial.sample, 32, 0, 2, 2, cv2.BORDER_CONSTANT)
            caption = f"{style}, {codec}, {trial.bitrate / 1000:.0f} kbit/s"
            panels.append(
                cv2.putText(
                    panel,
                    caption,
                    (8, 23),
                    cv2.FONT_HERSHEY_SIMPLEX,
                    0.6,
                    (255,) * 3,
                    1,
                    cv2.LINE_AA,
                )
            )
        return cv2.imencode(".png", np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])]))[
            1
        ].tobytes()


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "-" if math.isnan(value) else f"{value:.1f}"
        return str(value)

    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)

"""A comparison's plots, and its styles side by side."""

import cv2
import numpy as np
from matplotlib.figure import Figure

from offroad_perception.arrays import Picture
from offroad_perception.comparison.results import Comparison
from offroad_perception.overlay.settings import STYLES

PANELS = {
    "PSNR in the region, against the camera": ("camera", "region"),
    "PSNR overall, against the composite": ("composite", "overall"),
    "VMAF, against the composite": ("composite", "vmaf"),
}


def curves(results: Comparison) -> Figure:
    figure = Figure((13, 3.4 * len(results.codecs)), layout="constrained")
    rows = figure.subplots(len(results.codecs), len(PANELS), squeeze=False)
    for row, codec in zip(rows, results.codecs, strict=True):
        for axes, (title, column) in zip(row, PANELS.items(), strict=True):
            for colour, style in enumerate(STYLES):
                if (style, column[0]) != ("semantic", "camera"):  # it shows no real pixel
                    rates, qualities = np.array(results.curve(codec, style, *column)).T
                    axes.plot(rates / 1000, qualities, f"C{colour}.-", label=style)
            axes.set(title=f"{codec}: {title}", xlabel="kbit/s achieved")
        row[1].legend()
    return figure


def side_by_side(results: Comparison) -> Picture:
    """The four styles through the first codec, at the lowest rate."""
    codec, _, lowest = next(iter(results.trials))
    font, panels = cv2.FONT_HERSHEY_SIMPLEX, []
    for style in STYLES:
        trial = results.trials[codec, style, lowest]
        panel = cv2.copyMakeBorder(trial.sample, 32, 0, 2, 2, cv2.BORDER_CONSTANT)
        caption = f"{style}, {codec}, {trial.bitrate / 1000:.0f} kbit/s"
        panels.append(cv2.putText(panel, caption, (8, 23), font, 0.6, (255,) * 3, 1, cv2.LINE_AA))
    return np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])])

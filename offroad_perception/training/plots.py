"""Curves, heat maps and contact sheets, as PNG files."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from offroad_perception.arrays import Array, Picture
from offroad_perception.files import atomically
from offroad_perception.segmentation.classes import ClassSet

MOST_NUMBERED = 26  # classes; beyond this the numbers do not fit in a heat map's cells


def plot_curves(history: list[dict[str, Any]], measure: str, path: Path) -> None:
    figure = Figure((9, 3.2))
    figure.subplots_adjust(0.08, 0.16, 0.98, 0.95, wspace=0.22)
    curves = {"loss": "training loss", "score": measure}
    for axes, (key, label) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        for phase, group in groupby(enumerate(history, 1), lambda entry: entry[1]["phase"]):
            epochs, values = zip(*((epoch, record[key]) for epoch, record in group), strict=True)
            axes.plot(epochs, values, ".-", label=phase)
        axes.set(xlabel="epoch", ylabel=label)
    axes.legend(loc="lower right")
    _save(figure, path)


def plot_matrix(values: Array, names: list[str], title: str, path: Path) -> None:
    side = min(3 + 0.45 * len(names), 30)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(values, cmap="Blues")
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    figure.suptitle(title, fontsize=10)
    if len(names) <= MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if value > values.max() / 2 else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, size=8)
    _save(figure, path)


def plot_sheet(
    rows: Mapping[str, Sequence[Picture]], columns: Sequence[str], classes: ClassSet, path: Path
) -> None:
    """A captioned row of pictures for each entry, over a legend of the classes."""
    figure = Figure((4 * len(columns), 2.5 * len(rows) + 1), layout="constrained")
    grid = figure.subplots(len(rows), len(columns), squeeze=False)
    for row, (caption, pictures) in zip(grid, rows.items(), strict=True):
        for axes, title, picture in zip(row, (caption, *columns[1:]), pictures, strict=True):
            axes.imshow(picture[..., ::-1])
            axes.set_title(title, size=9, parse_math=False)
            axes.set_axis_off()
    patches = [Patch(color=tuple(np.divide(each.colour, 255))) for each in classes]
    legend = figure.legend(
        patches, classes.names, loc="outside lower center", ncols=8, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with atomically(path) as partial:
        figure.savefig(partial, dpi=100)

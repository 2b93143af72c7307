"""A comparison as a folder of tables, JSON and pictures."""

import json
import math
from pathlib import Path

import cv2

from offroad_perception.comparison.pictures import curves, side_by_side
from offroad_perception.comparison.results import Comparison
from offroad_perception.comparison.trial import AREAS, SCORINGS
from offroad_perception.files import atomically
from offroad_perception.overlay.settings import STYLES
from offroad_perception.tables import table

FORMAT_VERSION = 1
EXPLANATION = """\
PSNR is of luma, in dB. The region is what the model calls route or hazard.

There are two scorings. **Against the camera** is what the driver gets of the real scene.
**Against the composite** is the paper's: each style against its own picture before encoding, which
rewards a style for being simple.
"""
BD_COLUMNS = {
    "Camera: region PSNR": ("camera", "region"),
    "Camera: overall PSNR": ("camera", "overall"),
    "Composite: PSNR": ("composite", "overall"),
    "Composite: VMAF": ("composite", "vmaf"),
}


def write_report(results: Comparison, folder: Path) -> str:
    """Returns the tables."""
    parts = [f"# {results.name}\n", EXPLANATION, *_lossless(results)]
    parts += [part for scoring in SCORINGS for part in _qualities(results, scoring)]
    tables = "\n".join([*parts, *_bd_rates(results)])
    files = {
        "tables.md": tables.encode(),
        "results.json": _json(results).encode(),
        "side-by-side.png": cv2.imencode(".png", side_by_side(results))[1].tobytes(),
    }
    for name, content in files.items():
        with atomically(folder / name) as partial:
            partial.write_bytes(content)
    with atomically(folder / "curves.png") as partial:
        curves(results).savefig(partial, dpi=100)
    return tables


def _lossless(results: Comparison) -> list[str]:
    rows = [("raw 4:2:0", results.raw_bitrate / 1e6)]
    rows += [(f"{style}, FFV1", rate / 1e6) for style, rate in results.lossless.items()]
    return ["## Lossless\n", table(("", "Mbit/s"), rows)]


def _qualities(results: Comparison, scoring: str) -> list[str]:
    measures = {area: f"PSNR {area}" for area in AREAS} | {"vmaf": "VMAF"}
    rows = [
        [codec, style, asked // 1000, round(trial.bitrate / 1000)]
        + [trial.scores[scoring].get(each, math.nan) for each in measures]
        for (codec, style, asked), trial in results.trials.items()
    ]
    header = ["Codec", "Style", "Asked, kbit/s", "Achieved", *measures.values()]
    return [f"## Against the {scoring}\n", table(header, rows)]


def _bd_rates(results: Comparison) -> list[str]:
    rows = [
        [codec, style, *(results.bd_rate(codec, style, *column) for column in BD_COLUMNS.values())]
        for codec in results.codecs
        for style in STYLES
        if style != "camera"
    ]
    about = "Percent more bits than plain video for equal quality; - where no quality is shared.\n"
    return ["## BD-rates\n", about, table(["Codec", "Style", *BD_COLUMNS], rows)]


def _json(results: Comparison) -> str:
    trials = [
        {"codec": codec, "style": style, "asked": asked, "achieved": trial.bitrate}
        | {
            scoring: {key: None if math.isnan(value) else value for key, value in scores.items()}
            for scoring, scores in trial.scores.items()
        }
        for (codec, style, asked), trial in results.trials.items()
    ]
    content = {"version": FORMAT_VERSION, "lossless": results.lossless, "trials": trials}
    return json.dumps(content, indent=1)

"""How each data set arranges its files: which are images, which labels, and what pairs them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from offroad_perception.segmentation.classes import UNLABELLED, ClassSet
from offroad_perception.sources.images import IMAGE_SUFFIXES
from offroad_perception.training.labels import LabelCode

IMAGE = f"(?:{'|'.join(map(re.escape, sorted(IMAGE_SUFFIXES)))})$"
SPLIT_FOLDERS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLIT_FOLDERS |= dict.fromkeys(("val", "valid", "validation"), "valid")

RUGD_SPLITS = dict.fromkeys(("park-8", "trail-5"), "valid")
RUGD_SPLITS |= dict.fromkeys(("creek", "park-1", "trail-7", "trail-13"), "test")
RELLIS_IDS = (1, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 17, 18, 19, 23, 27, 31, 33, 34)
CITYSCAPES_IDS = (7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33)


def _split_by_folder(root: Path) -> Callable[[Path], str]:
    def split(image: Path) -> str:
        folders = image.relative_to(root.parent).parts[:-1]
        named = [SPLIT_FOLDERS[name.lower()] for name in folders if name.lower() in SPLIT_FOLDERS]
        return named[-1] if named else "train"

    return split


def _split_by_sequence(root: Path) -> Callable[[Path], str]:
    return lambda image: RUGD_SPLITS.get(image.stem.rpartition("_")[0], "train")


def _split_by_list(root: Path) -> Callable[[Path], str]:
    listed = {
        Path(name).stem: SPLIT_FOLDERS[file.stem]
        for file in sorted(root.rglob("*.lst"))
        if file.stem in SPLIT_FOLDERS
        for name in file.read_text(encoding="utf-8-sig").split()
    }
    return lambda image: listed.get(image.stem, "unlisted" if listed else "train")


@dataclass(frozen=True)
class Layout:
    """An image and a label pair up when their patterns capture the same text from their paths."""

    name: str
    image: str
    label: str
    classes: str = ""  # a shipped class set; empty where the user supplies it
    stored_ids: tuple[int, ...] = ()  # each class's number in the files
    void_ids: tuple[int, ...] = (0,)
    extra_colours: tuple[tuple[tuple[int, ...], str], ...] = ()
    splitter: Callable[[Path], Callable[[Path], str]] = _split_by_folder
    sparse: bool = False  # only some frames were labelled

    def keys(self, pattern: str, files: list[Path]) -> list[tuple[tuple[str, ...], Path]]:
        matches = ((re.search(pattern, file.as_posix(), re.IGNORECASE), file) for file in files)
        return [(match.groups(""), file) for match, file in matches if match]

    def code(self, classes: ClassSet) -> LabelCode:
        plain = LabelCode.of(classes)
        if self.stored_ids:
            known = {stored: id_ for id_, stored in enumerate(self.stored_ids)}
            return LabelCode(dict.fromkeys(self.void_ids, UNLABELLED) | known)
        if self.classes:
            extra = {colour: classes.id(name) for colour, name in self.extra_colours}
            return LabelCode(colours={**plain.colours, **extra})
        return plain


# The first whose label pattern matches a file is the data set's.
LAYOUTS = (
    Layout("YCOR", rf"(.*)/rgb{IMAGE}", r"(.*)/labels\.png$", "ycor", tuple(range(1, 9))),
    Layout(
        "Freiburg Forest",
        rf"(.*)/rgb/([^/_.]+)[^/]*{IMAGE}",
        r"(.*)/GT_color/([^/_.]+)[^/]*\.png$",
        "freiburg",
        extra_colours=(((0, 60, 0), "vegetation"),),
    ),
    Layout(
        "Cityscapes",
        rf"/([^/]+)_leftImg8bit{IMAGE}",
        r"/([^/]+)_gtFine_labelIds\.png$",
        "cityscapes",
        CITYSCAPES_IDS,
        void_ids=(*range(34), 255),
    ),
    Layout(
        "RELLIS-3D",
        r"/(frame\d{6}-\d+_\d+)\.jpg$",
        r"(?<!_color)/(frame\d{6}-\d+_\d+)\.png$",
        "rellis3d",
        RELLIS_IDS,
        splitter=_split_by_list,
        sparse=True,
    ),
    Layout(
        "RUGD",
        r"/(?:RUGD_frames[^/]*/[^/]+|images)/([^/]+_\d{5})\.png$",
        r"/(?:RUGD_annotations/[^/]+|annotations)/((?:creek|park|trail|village)[-\d]*_\d{5})\.png$",
        "rugd",
        splitter=_split_by_sequence,
    ),
    Layout(
        "images and masks",
        rf"(.*)/images/(.+){IMAGE}",
        rf"(.*)/(?:masks|labels|annotations)/(.+?)(?:_mask|_label)?{IMAGE}",
    ),
)

"""Still images, and folders of them."""

import contextlib
import io
import logging
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from offroad_perception.arrays import MAX_SIDE, Array, Mask, Picture, check_size
from offroad_perception.errors import InputError, loading, naming
from offroad_perception.files import atomically, visible_files
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.sources.source import Frame, Source

log = logging.getLogger(__name__)

HEADER_BYTES = 1 << 18
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_heic(path: Path) -> bool:
    """FFmpeg opens these, but would give one tile of the photo."""
    return path.suffix.lower() in (".heic", ".heif")


def read_picture(path: Path) -> Picture:
    """Turned the way its EXIF data says, and scaled to 8 bits."""
    with loading(path):
        return decode_image(np.asarray(np.memmap(path, np.uint8, "r")), path)


def decode_image(data: Array, name: object) -> Picture:
    with naming(name):
        try:
            with Image.open(io.BytesIO(data[:HEADER_BYTES].data)) as header:
                check_size(*header.size)  # before decoding any of it
        except Image.DecompressionBombError:
            raise InputError(f"each side must be at most {MAX_SIDE} pixels") from None
        except OSError:
            pass  # OpenCV has the last word
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
        if picture is None:
            raise InputError("damaged, or not an image")
        return picture


def write_mask(path: Path, mask: Mask, classes: ClassSet) -> None:
    """A palette PNG: the pixels are class ids, and a viewer shows class colours."""
    image = Image.fromarray(mask)
    image.putpalette(classes.palette[:, ::-1].tobytes())
    with atomically(path) as partial:
        image.save(partial, compress_level=1)


def is_mask_of(path: Path, classes: ClassSet) -> bool:
    """Whether `write_mask` could have written it."""
    with contextlib.suppress(OSError), Image.open(path) as image:
        palette = bytes(image.getpalette() or ())
        return palette.startswith(classes.palette[: len(classes), ::-1].tobytes())
    return False


class Images(Source):
    """One image, or all below a folder in natural order. Unreadable ones are named and skipped."""

    def __init__(self, path: Path, frame_rate: float) -> None:
        self._root = path if path.is_dir() else path.parent
        found = visible_files(path) if path.is_dir() else [path]
        self.files = list(filter(is_image, found))
        self.others = [each for each in found if not is_image(each)]
        if not self.files:
            raise InputError(f"{path} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
        self.frame_rate, self.length = frame_rate, len(self.files)
        self._skipped: set[Path] = set()

    def frames(self) -> Iterator[Frame]:
        for index, file in enumerate(self.files):
            try:
                picture = read_picture(file)
            except InputError as error:
                if len(self._skipped | {file}) == len(self.files):
                    raise
                if file not in self._skipped:
                    log.error("skipped: %s", error)
                self._skipped.add(file)
            else:
                yield Frame(picture, index / self.frame_rate, self.name_of(file))

    def name_of(self, file: Path) -> str:
        return str(file.relative_to(self._root))

    def require_whole(self) -> None:
        if self._skipped:
            raise InputError(f"{len(self._skipped)} of {len(self.files)} images could not be read")

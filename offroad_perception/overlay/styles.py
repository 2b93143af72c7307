"""The ways of drawing a frame. `keep` is a small image: 255 is sharp, 0 is background."""

import cv2
import numpy as np

from offroad_perception.arrays import Array, Picture, shrink

BACKGROUND = (80, 45)  # pixels that the soft background is reduced to
BLEND_SCALE = 8
FEATHER_CELLS = 5


def soft(picture: Picture, colours: Picture, keep: Array, tint: float) -> Picture:
    """The real scene, smoothed and tinted outside `keep`.

    Blending is the costly step, so it is done on a small copy. That meets the sharp region with
    the picture's own colours, which leaves no edge for the encoder to spend bits on.
    """
    height, width = picture.shape[:2]
    size = max(1, width // BLEND_SCALE), max(1, height // BLEND_SCALE)
    small = shrink(picture, size)
    background = cv2.addWeighted(
        shrink(small, BACKGROUND), 1 - tint, shrink(colours, BACKGROUND), tint, 0
    )
    background = cv2.resize(cv2.GaussianBlur(background, (3, 3), 0), size)
    box = FEATHER_CELLS, FEATHER_CELLS
    feathered = cv2.blur(cv2.dilate(keep, np.ones(box, np.uint8)), box)  # outwards only
    weight = cv2.resize(feathered.astype(np.float32), size)
    blended = cv2.blendLinear(small, background, weight, 255 - weight)
    return _with_sharp(picture, cv2.resize(blended, (width, height)), keep)


def flat(picture: Picture, colours: Picture, keep: Array) -> Picture:
    """The paper's overlay: class colours outside `keep`, with hard edges."""
    return _with_sharp(picture, semantic(picture, colours), keep)


def semantic(picture: Picture, colours: Picture) -> Picture:
    return _enlarge(colours, picture)


def _with_sharp(picture: Picture, background: Picture, keep: Array) -> Picture:
    return cv2.copyTo(picture, _enlarge(cv2.compare(keep, 255, cv2.CMP_EQ), picture), background)


def _enlarge(cells: Array, picture: Picture) -> Array:
    # Widening the few rows first, and then repeating them, is far quicker than one resize.
    height, width = picture.shape[:2]
    rows = cv2.resize(cells, (width, len(cells)), interpolation=cv2.INTER_NEAREST_EXACT)
    return rows[((np.arange(height) + 0.5) * len(cells) / height).astype(int)]

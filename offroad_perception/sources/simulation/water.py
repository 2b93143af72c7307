"""Puddles, which mirror whatever has been drawn beyond them."""

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation.texture import shrunk
from offroad_perception.sources.simulation.trail import wrapped
from offroad_perception.sources.simulation.view import SMOOTH, View, lay_over

_SIZE = 128
_MARGIN_M = 0.3
# Half of the reflection's colour over the silt's (the last column), and opaque.
_MUDDY = np.column_stack([np.diag([0.5, 0.5, 0.5, 0]), (66, 64, 62, 255)])


class Puddle:
    def __init__(self, shore: Array) -> None:
        low, high = shore.min(axis=0) - _MARGIN_M, shore.max(axis=0) + _MARGIN_M
        self._middle, self._extent = (low + high) / 2, high - low
        outline = np.zeros((_SIZE, _SIZE), np.uint8)
        texels = np.rint(((shore - low) / self._extent * _SIZE - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(outline, [texels], (255,), cv2.LINE_AA, 4)
        self._outlines = shrunk(cv2.GaussianBlur(outline, (5, 5), 0), 5, 2)

    def distance(self, view: View) -> float:
        return float(np.hypot(*self._offset(view)))

    def _offset(self, view: View) -> Array:
        return np.array([wrapped(self._middle[0] - view.eye[0]), self._middle[1] - view.eye[1]])

    def draw(self, canvas: Array, view: View, opacity: float) -> None:
        if not view.may_see(np.append(self._offset(view), -view.eye[2]), self._extent.max()):
            return
        outline = self._outlines[min(int(self.distance(view) / 6), len(self._outlines) - 1)]
        frame = np.diag([*self._extent, 0])
        frame[:2, 2] = view.eye[:2] + self._offset(view) - self._extent / 2
        mirror = view.to_pixels @ np.diag([1, 1, -1]) @ view.to_rays
        for _, card in view.cards(frame[None], np.array([outline.shape])):
            rows, columns = card.window
            warp = mirror @ [[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]]
            # Above the picture's top there is nothing to mirror; more of the same passes for it.
            seen = cv2.warpPerspective(
                canvas, warp, card.size, flags=SMOOTH, borderMode=cv2.BORDER_REFLECT
            )
            water = cv2.transform(cv2.blur(seen, (3, 3)), _MUDDY)
            cover = cv2.merge([card.warp(outline)] * 4)
            lay_over(canvas[card.window], cv2.multiply(water, cover, scale=1 / 255), opacity)

"""The mark on a stale picture. It is in the pixels, so every viewer shows it."""

from typing import Any

import cv2

from offroad_perception.arrays import Picture

RED, WHITE = (24, 30, 217), (255, 255, 255)
FONT = cv2.FONT_HERSHEY_DUPLEX


def marked_stale(picture: Picture, age_s: float, cause: str) -> Picture:
    """Grey, in a red frame, under a banner. The ground stays visible: it is the last one known."""
    height, width = picture.shape[:2]
    marked = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    band = max(1, min(height // 5, width // 9))
    cv2.rectangle(marked, (0, 0), (width - 1, height - 1), RED, max(1, band // 6))
    cv2.rectangle(marked, (0, 0), (width, band), RED, cv2.FILLED)
    _write(marked, f"STALE {age_s:.1f} s", 0.56 * band, 0.4 * band)
    _write(marked, cause, 0.87 * band, 0.17 * band)
    return marked


def _write(picture: Picture, text: str, baseline: float, height: float) -> None:
    text = "".join(letter if " " <= letter <= "~" else "?" for letter in text)
    scale, thickness = max(height / 24, 0.1), max(1, round(height / 12))
    (width, _), _ = cv2.getTextSize(text, FONT, scale, thickness)
    origin = (picture.shape[1] - width) // 2, round(baseline)
    cv2.putText(picture, text, origin, FONT, scale, WHITE, thickness, cv2.LINE_AA)


def is_marked(image: Any) -> bool:
    """Whether an Image from the receiver has the stale picture's frame."""
    return tuple(image.data[:3]) == RED

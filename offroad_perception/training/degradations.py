"""What the field does to a picture. Strength runs from 0, nothing, to 1, barely drivable."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from offroad_perception.arrays import Array, Picture

_LEVELS = np.arange(256)[:, None] / 255


def tone(picture: Picture, gains: Array, gamma: float = 1.0, lift: float = 0.0) -> Picture:
    """Each channel through a curve of its own gain."""
    curves = np.clip(255 * (_LEVELS**gamma * gains + lift) + 0.5, 0, 255).astype(np.uint8)
    return cv2.LUT(picture, curves[None])


def blotches(shape: tuple[int, ...], cells: int, rng: Generator) -> Array:
    """Smooth noise from 0 to 1."""
    coarse = rng.random((cells, cells), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def blend(picture: Picture, over: Picture, opacity: Array) -> Picture:
    opacity = opacity.astype(np.float32)
    return cv2.blendLinear(over, picture, opacity, 1 - opacity)


def plain(like: Picture, colour: Array) -> Picture:
    return cv2.add(np.zeros_like(like), (*map(float, colour), 0))


def blur(picture: Picture, strength: float, rng: Generator) -> Picture:
    """Shake in one direction, or a lens out of focus."""
    length = 1 + strength * picture.shape[1] / 45
    if rng.random() < 0.4:
        return cv2.GaussianBlur(picture, (0, 0), length / 5)
    reach, angle = int(length / 2) + 1, rng.uniform(0, np.pi)
    offset = np.round(length / 2 * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(kernel, (reach - offset).tolist(), (reach + offset).tolist(), (1.0,))
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def compression(picture: Picture, strength: float, rng: Generator) -> Picture:
    quality = round(90 * (1 - strength) ** 2) + 10
    _, data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(data, cv2.IMREAD_COLOR)


def glare(picture: Picture, strength: float, rng: Generator) -> Picture:
    """A low sun in the upper half, and its veil over everything."""
    down, across = np.ogrid[0:1:32j, 0:1:32j]  # type: ignore[misc]
    distance = np.hypot(across - rng.random(), 0.6 * (down - rng.uniform(0, 0.45)))
    opacity = strength * (0.2 + 1.1 * np.exp(-((distance / 0.25) ** 2)))
    sun = plain(picture, np.array([rng.uniform(200, 255), 245, 255]))
    return blend(
        picture, sun, cv2.resize(opacity.clip(0, 1).astype(np.float32), picture.shape[1::-1])
    )


def dusk(picture: Picture, strength: float, rng: Generator) -> Picture:
    """Dark, blue and noisy."""
    dark = tone(
        picture,
        (1 - 0.75 * strength) * (1 + strength * np.array([0.2, 0, -0.15])),
        1 + strength / 3,
    )
    noise = np.frombuffer(rng.bytes(picture.size), np.uint8).reshape(picture.shape)
    return cv2.addWeighted(dark, 1, noise, strength / 14, -128 * strength / 14)


def fog(picture: Picture, strength: float, rng: Generator) -> Picture:
    """Thickest towards the horizon and above it."""
    distance = np.interp(np.linspace(0, 1, len(picture)), (0.35, 1), (1, 0.25))[:, None]
    opacity = 0.8 * strength * distance * (0.8 + 0.3 * blotches(picture.shape, 4, rng))
    return blend(picture, plain(picture, np.full(3, rng.uniform(160, 230))), opacity)


DEGRADATIONS: dict[str, Callable[[Picture, float, Generator], Picture]] = {
    each.__name__: each for each in (blur, compression, glare, dusk, fog)
}

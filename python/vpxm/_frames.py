"""Rendered frames as arrays."""

from collections.abc import Iterator
from io import BufferedReader

import numpy as np
from numpy.typing import NDArray

from ._program import Frames, StrPath, output

#: Height x width x 3 bytes of red, green and blue, with row 0 at the top.
Image = NDArray[np.uint8]


def frames(capture: StrPath, frames: Frames = "all", **options: object) -> Iterator[Image]:
    """Yields the chosen frames in the capture's order, as ``vpxm render`` draws them. Each array is yours to keep."""
    with output("render", capture, frames, options, format="ppm", output=None) as stream:
        while (image := read_image(stream)) is not None:
            yield image


def read_image(stream: BufferedReader) -> Image | None:
    """The next binary PPM, whose header vpxm writes as three lines. ``None`` at the end."""
    _, size, depth = (stream.readline() for _ in range(3))
    if not depth:
        return None
    width, height = map(int, size.split())
    image = np.empty((height, width, 3), np.uint8)
    return image if stream.readinto(image.data) == image.nbytes else None

"""Rendered frames as arrays."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ._program import Frames, StrPath, output

#: Height x width x 3 bytes of red, green and blue, with row 0 at the top.
Image = NDArray[np.uint8]


def frames(capture: StrPath, frames: Frames = "all", **options: object) -> Iterator[Image]:
    """Yields the chosen frames in the capture's order, as ``vpxm render`` draws them. Each array is yours to keep."""
    with output("render", capture, frames, options, format="ppm", output=None) as stream:
        # Each picture is a binary PPM, whose header vpxm writes as three lines.
        while stream.readline():
            width, height = map(int, stream.readline().split())
            stream.readline()
            image = np.empty((height, width, 3), np.uint8)
            if stream.readinto(image.data) < image.nbytes:
                break
            yield image

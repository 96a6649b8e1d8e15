"""Checks the values that a user gives, and says what is wrong with them."""

import operator
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._program import Error

MAX_PICTURE_SIDE = 8192


def numbers(value: object, name: str, *shape: int | str) -> NDArray[Any]:
    """``value`` as an array of this shape, in which a letter stands for any size. An empty list has no rows."""
    try:
        array = np.asarray(value)
    except ValueError:
        found = "rows of different lengths"
    else:
        if array.shape == (0,) and len(shape) == 2 and isinstance(shape[0], str):
            return np.empty((0, int(shape[1])), int)
        sizes = zip(shape, array.shape, strict=False)
        fits = array.ndim == len(shape) and all(isinstance(wanted, str) or wanted == size for wanted, size in sizes)
        if fits and array.dtype.kind in "biuf":
            return array
        found = f"of shape {array.shape}" if array.ndim and not fits else reprlib.repr(value)
    wanted = " x ".join(map(str, shape)) + " numbers" if shape else "a number"
    raise Error(f"{name} must be {wanted}, not {found}")


def affine(value: object, name: str) -> NDArray[np.float64]:
    """A 4 x 4 matrix that multiplies column vectors."""
    matrix = numbers(value, name, 4, 4).astype(np.float64, copy=False)
    if (abs(matrix[3] - (0, 0, 0, 1)) > 1e-5).any():
        raise Error(
            f"{name} must end in the row 0, 0, 0, 1, not {matrix[3].tolist()}: "
            "it multiplies column vectors, so transpose a matrix that is for row vectors"
        )
    return matrix


def inverse(matrix: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    """Of an affine matrix. Unlike that of ``np.linalg``, it has the same bits on every CPU."""
    axes = matrix[:3, :3].T
    rows = np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]])
    determinant = (rows[0] * axes[0]).sum()
    if determinant == 0:
        raise Error(f"{name} has no inverse: {matrix.tolist()}")
    result = np.eye(4)
    result[:3, :3] = rows / determinant
    result[:3, 3] = -(result[:3, :3] * matrix[:3, 3]).sum(axis=1)
    return result


def whole(value: Any, name: str, low: int, high: int) -> int:
    """A whole number from ``low`` to ``high``."""
    if not hasattr(value, "__index__") or not low <= value <= high:
        raise Error(f"{name} must be a whole number from {low} to {high}, not {reprlib.repr(value)}")
    return operator.index(value)


def picture_size(value: object, name: str) -> tuple[int, int]:
    """A width and a height. A view holds them as floats, whose fractions are dropped."""
    width, height = numbers(value, name, 2).tolist()
    if not (1 <= width < MAX_PICTURE_SIDE + 1 and 1 <= height < MAX_PICTURE_SIDE + 1):
        raise Error(f"each side of the camera's picture must be from 1 to {MAX_PICTURE_SIDE}, not {width} x {height}")
    return int(width), int(height)


def expect(value: object, name: str, kind: type) -> None:
    if not isinstance(value, kind):
        raise Error(f"{name} must be a {kind.__name__}, not {reprlib.repr(value)}")

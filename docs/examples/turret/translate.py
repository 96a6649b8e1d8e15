"""Rewrites each SPIN record, whose quaternion no profile can read, as a pose: translate.py IN OUT"""

import struct
import sys
from collections.abc import Iterator
from typing import BinaryIO

SPIN = 41  # from turret.h
POSE = 203  # from `vpxm profile baked2`: a name, three axes and a position


def records(capture: BinaryIO) -> Iterator[bytes]:
    """Yields each whole record's action and payload."""
    while len(head := capture.read(8)) == 8:
        if head[:4] != b"VPXM":
            sys.exit(f"no record starts at byte {capture.tell() - 8}")
        length = int.from_bytes(head[4:], "little")
        if len(body := capture.read(length)) == length:
            yield body


def translate(body: bytes) -> bytes:
    if body[:4] != struct.pack("<I", SPIN):
        return body
    dcs, w, x, y, z, *position = struct.unpack_from("<I7f", body, 4)
    x_axis = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)
    y_axis = 2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)
    z_axis = 2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)
    return struct.pack("<2I12f", POSE, dcs, *x_axis, *y_axis, *z_axis, *position)


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as source, open(sys.argv[2], "xb") as out:
        out.writelines(b"VPXM" + struct.pack("<I", len(body)) + body for body in map(translate, records(source)))

"""A capture's records as bytes, read in this process."""

import gzip
import importlib
import struct
import sys
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from io import BufferedIOBase, BufferedReader
from typing import NamedTuple, cast

from ._program import CaptureWarning, Error, StrPath

MAGIC = b"VPXM"
HEADER = struct.Struct("<4sI")
MAX_RECORD_BYTES = 16 << 20


class Message(NamedTuple):
    """One record.

    Attributes:
        offset: Where it begins in the decompressed capture, as ``vpxm dump --at`` takes it.
        data: The bytes after the action.
    """

    offset: int
    action: int
    data: bytes


def messages(capture: StrPath) -> Iterator[Message]:
    """Yields each record of a file, or of stdin for ``"-"``, as soon as it is whole.

    A capture that was cut short gives a warning, and a damaged one an error.
    """
    offset = 0
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if str(capture) == "-" else stack.enter_context(open(capture, "rb"))
            stream = stack.enter_context(_decompressed(cast(BufferedReader, file), capture))
            while len(header := stream.read(HEADER.size)) == HEADER.size:
                magic, length = HEADER.unpack(header)
                if magic != MAGIC or length > MAX_RECORD_BYTES:
                    if offset and _is_padding(header, stream):
                        break
                    raise Error(f"{capture}: no record begins at byte {offset}, which holds {header!r}")
                if len(body := stream.read(length)) < length:
                    if MAGIC in body:
                        raise Error(f"{capture}: the record at byte {offset} runs over the next, and past the end")
                    break
                if length >= 4:
                    yield Message(offset, int.from_bytes(body[:4], "little"), body[4:])
                offset += HEADER.size + length
        if not offset:
            raise Error(f"{capture} holds no record")
        if not header:
            return
    except EOFError:
        pass
    except (OSError, zlib.error) as error:
        raise Error(f"cannot read {capture}: {error}") from None
    warnings.warn(f"{capture}: byte {offset}: the capture was cut short here", CaptureWarning, stacklevel=2)


def _decompressed(file: BufferedReader, capture: StrPath) -> BufferedIOBase:
    start = file.peek(4)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if not start.startswith(b"\x28\xb5\x2f\xfd"):
        return file
    with suppress(ImportError):
        zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
        return cast(BufferedIOBase, zstd.open(file))
    raise Error(f"cannot read {capture}: for zstd, this Python needs `pip install backports.zstd`")


def _is_padding(header: bytes, stream: BufferedIOBase) -> bool:
    """Whether only zeros follow, as when a writer was stopped."""
    return MAGIC.startswith(header.rstrip(b"\0")) and not any(map(any, iter(lambda: stream.read(1 << 16), b"")))

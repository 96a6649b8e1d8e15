"""Draw lists as a decoder's output, and as a capture."""

import gzip
import inspect
import math
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ._arrays import whole
from ._program import Error, StrPath, private_stdout
from ._scene import DrawList
from ._writer import MAX_NAME, Writer

#: Takes the capture's path, and the wanted frames if it has a parameter named ``frames``. Yields a list for each
#: frame, or ``None`` for one that is not wanted.
Decoder = Callable[..., Iterable[DrawList | None]]

SKIPPED_AT_ONCE = 1 << 16


class Wanted:
    """The frames that vpxm has asked for: ``if frame in wanted``."""

    def __init__(self, lines: list[str]) -> None:
        self._spec = ",".join(lines)
        self._numbers = {int(line) for line in lines if not line.endswith("-")}
        self._open_from = min((int(line[:-1]) for line in lines if line.endswith("-")), default=math.inf)

    def __contains__(self, frame: Any) -> bool:
        return frame in self._numbers or bool(frame >= self._open_from)

    def __str__(self) -> str:
        return self._spec


def serve_decoder(decode: Decoder, arguments: Sequence[str] | None = None) -> None:
    """Makes the calling script a decoder, for ``--decoder "python SCRIPT {capture}"``, with or without ``{frames}``.

    ``arguments`` holds those one or two values, and is ``sys.argv[1:]`` by default. From this call on, whatever the
    script prints goes to stderr.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    if len(arguments) not in (1, 2) or os.isatty(1):
        raise Error(f'this script is for vpxm to run: --decoder "python {sys.argv[0]} {{capture}} {{frames}}"')
    wanted = _wanted(Path(arguments[1])) if arguments[1:] else Wanted(["0-"])
    keywords = {"frames": wanted} if "frames" in inspect.signature(decode).parameters else {}
    with private_stdout() as stream:
        for records in _decoded(decode(arguments[0], **keywords), wanted):
            stream.write(records)
            stream.flush()


def _wanted(path: Path) -> Wanted:
    try:
        return Wanted(path.read_text().split())
    except (OSError, ValueError) as error:
        raise Error(
            f"{path} is not a {{frames}} file ({error}); if the script has arguments of its own, "
            "pass serve_decoder only those from vpxm"
        ) from None


def _decoded(scenes: Iterable[DrawList | None], wanted: Wanted) -> Iterator[bytes]:
    if not isinstance(scenes, Iterable):
        raise Error(f"a decoder must yield its draw lists, but this one returned {type(scenes).__name__}")
    writer = Writer()
    for scene in scenes:
        count = writer.next_number
        if isinstance(scene, DrawList) and scene.frame is not None and scene.frame != count:
            number = whole(scene.frame, f"the number of the list after frame {count - 1}", count, MAX_NAME)
            for first in range(count, number, SKIPPED_AT_ONCE):
                yield writer.skip(min(number - first, SKIPPED_AT_ONCE))
        yield writer.frame(scene) if scene is not None and writer.next_number in wanted else writer.skip(1)


def save(draw_lists: Iterable[DrawList], path: StrPath) -> None:
    """Writes a capture with a frame for each list, compressed if ``path`` ends in ``.gz``.

    A file that is already there is replaced only once the new one is whole.
    """
    path, writer = Path(path), Writer()
    if path.suffix == ".zst":
        raise Error(f"cannot write {path}: save writes plain or .gz files")
    with tempfile.TemporaryDirectory(prefix=".vpxm-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with gzip.GzipFile(draft, "wb", compresslevel=6, mtime=0) if path.suffix == ".gz" else draft.open("wb") as out:
            for scene in [draw_lists] if isinstance(draw_lists, DrawList) else draw_lists:
                out.write(writer.frame(scene))
        if writer.frame_rate is None:
            raise Error(f"cannot write {path}: there are no draw lists")
        draft.replace(path)

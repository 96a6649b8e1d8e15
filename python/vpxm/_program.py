"""Runs the vpxm program, and turns its messages into exceptions and warnings."""

import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

import numpy as np

StrPath = str | os.PathLike[str]
#: ``"all"``, a list such as ``"2,6-7,100-,0-599/10"``, one number (-1 is the last frame), or any numbers.
Frames = str | int | Iterable[int]

#: The exit code of a command that found a difference.
DIFFERENT = 1
#: Holds most of a picture, so that the two processes seldom wait for each other. Only Linux honours it.
PIPE_BYTES = 1 << 20


class Error(Exception):
    """vpxm could not do the job. The text is its own message."""


class CaptureWarning(UserWarning):
    """Something casts doubt on a capture's pictures."""


def program() -> Path:
    """The path of the vpxm program."""
    if chosen := os.environ.get("VPXM"):
        return Path(chosen)
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("vpxm") or []:
            if file.name in ("vpxm", "vpxm.exe"):
                return Path(file.locate()).resolve()
    raise Error("the vpxm program is not installed: install vpxm with pip, or set VPXM to the program's path")


def frame_spec(frames: Frames) -> str:
    if isinstance(frames, range) and frames and frames.start >= 0 and frames.step > 0:
        return f"{frames.start}-{frames[-1]}/{frames.step}"
    return ",".join(map(str, frames)) if isinstance(frames, Iterable) and not isinstance(frames, str) else str(frames)


def command_line(command: str, operand: StrPath, options: Mapping[str, object]) -> list[str]:
    words = [str(program()), command]
    for name, values in options.items():
        option = "--" + name.replace("_", "-")
        for value in values if isinstance(values, list) else [values]:
            if value is True:
                words.append(option)
            elif isinstance(value, tuple | np.ndarray):
                words.append(f"{option}={('x' if name == 'size' else ',').join(map(str, value))}")
            elif value is not None and value is not False:
                words.append(f"{option}={value}")
    return [*words, "--", os.fspath(operand)]


@contextmanager
def running(words: list[str], stdout: IO[bytes] | int, **variables: str) -> Iterator["subprocess.Popen[bytes]"]:
    """A process whose warnings and errors are raised when the block ends. A difference is no error."""
    environment = {**os.environ, **variables, "NO_COLOR": "1"}
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            with subprocess.Popen(words, stdout=stdout, stderr=stderr, env=environment, pipesize=PIPE_BYTES) as process:
                yield process
        finally:
            stderr.seek(0)
            failure = _warn_and_find_errors(stderr.read())
    if process.returncode not in (0, DIFFERENT):
        raise Error(failure or f"vpxm ended with code {process.returncode}")


@contextmanager
def output(
    command: str, capture: StrPath, frames: Frames, options: Mapping[str, object], **fixed: object
) -> Iterator[BufferedReader]:
    """What a command prints. If the block ends early, the closed pipe stops the command.

    ``fixed`` holds the options that the reader depends on, which the user may not set.
    """
    if clashes := sorted(fixed.keys() & options.keys()):
        raise Error(f"{clashes[0]}= cannot be set here, as Python reads the output; run `vpxm {command}` to use it")
    chosen = {} if "frame" in options and frame_spec(frames) == "all" else {"frames": frame_spec(frames)}
    with running(command_line(command, capture, {**chosen, **fixed, **options}), subprocess.PIPE) as process:
        yield cast(BufferedReader, process.stdout)


def _warn_and_find_errors(stderr: str) -> str:
    errors = []
    for label, text in re.findall(
        r"^(error|warning|note): (.*?)(?=^(?:error|warning|note): |\Z)", stderr, re.MULTILINE | re.DOTALL
    ):
        if label == "error":
            errors.append(text.strip())
        # Inference reports its guesses in a note, and they cast doubt on the pictures too.
        elif label == "warning" or "left unexplained" in text:
            warnings.warn(text.strip(), CaptureWarning, stacklevel=2)
    return "\n".join(errors) or stderr.strip()

"""Runs the vpxm program, and turns its messages into exceptions and warnings."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import IO, cast
from weakref import WeakSet

import numpy as np

StrPath = str | os.PathLike[str]
#: ``"all"``, a list such as ``"2,6-7,100-,0-599/10"``, one number (-1 is the last frame), or any numbers.
Frames = str | int | Iterable[int]

#: The exit code of a command that found a difference.
DIFFERENT = 1
#: Holds most of a picture, so that the two processes seldom wait for each other.
PIPE_BYTES = 1 << 20
#: A longer list of frames goes in a file, as command lines are limited.
MAX_SPEC_LENGTH = 1000

_pipes: WeakSet[IO[bytes]] = WeakSet()


class Error(Exception):
    """vpxm could not do the job. The text is its own message."""


class CaptureWarning(UserWarning):
    """Something casts doubt on a capture's pictures."""


def program() -> Path:
    """The path of the vpxm program."""
    if chosen := os.environ.get("VPXM"):
        return Path(chosen)
    name = "vpxm.exe" if sys.platform == "win32" else "vpxm"
    # `pip install --target` puts it beside the module, and not where its list of files says.
    places = [Path(__file__).parents[1] / "bin" / name]
    with suppress(metadata.PackageNotFoundError):
        places += [Path(file.locate()) for file in metadata.files("vpxm") or [] if file.name == name]
    for place in filter(Path.is_file, places):
        return place.resolve()
    raise Error("the vpxm program is not installed: install vpxm with pip, or set VPXM to the program's path")


@contextmanager
def frame_spec(frames: Frames) -> Iterator[str]:
    """A value for ``--frames``, which holds until the block ends."""
    if isinstance(frames, range) and frames and frames.start >= 0 and frames.step > 0:
        spec = f"{frames.start}-{frames[-1]}/{frames.step}"
    elif isinstance(frames, Iterable) and not isinstance(frames, str):
        spec = ",".join(map(str, frames))
    else:
        spec = str(frames)
    if len(spec) <= MAX_SPEC_LENGTH:
        yield spec
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "frames").write_text(spec)
        yield f"@{Path(folder, 'frames')}"


def command_line(command: str, operand: StrPath | None, options: Mapping[str, object]) -> list[str]:
    words = [str(program()), "--message-format=json", command]
    for name, values in options.items():
        option = "--" + name.replace("_", "-")
        for value in values if isinstance(values, list) else [values]:
            if callable(value):
                raise Error(f'{name}= takes a command, such as "python mine.py {{capture}}", and not a function')
            if value is True:
                words.append(option)
            elif isinstance(value, tuple | np.ndarray):
                words.append(f"{option}={('x' if name == 'size' else ',').join(map(str, value))}")
            elif value is not None and value is not False:
                words.append(f"{option}={value}")
    return words if operand is None else [*words, "--", os.fspath(operand)]


@contextmanager
def running(
    words: list[str], stdout: IO[bytes] | int, stdin: int | None = None, variables: Mapping[str, str] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """A process whose warnings and errors are raised when the block ends. A difference is no error.

    Closing its pipes is what stops it, so that it still reports its doubts.
    """
    environment, parent = {**os.environ, **(variables or {}), "NO_COLOR": "1"}, os.getpid()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        process = subprocess.Popen(words, stdin=stdin, stdout=stdout, stderr=stderr, env=environment)
        pipes = [pipe for pipe in (process.stdin, process.stdout) if pipe]
        _pipes.update(pipes)
        try:
            for pipe in pipes:
                _widen(pipe)
            yield process
        except GeneratorExit:
            raise
        except BaseException:
            process.terminate()
            raise
        finally:
            for pipe in pipes:
                with suppress(OSError):
                    pipe.close()
            failure = ""
            if os.getpid() == parent:
                process.wait()
                stderr.seek(0)
                failure = _warn_and_find_errors(stderr)
    if process.returncode not in (0, DIFFERENT, None):
        raise Error(failure or f"vpxm ended with code {process.returncode}")


@contextmanager
def output(
    command: str, capture: StrPath, frames: Frames, options: Mapping[str, object], **fixed: object
) -> Iterator[BufferedReader]:
    """What a command prints. ``fixed`` holds the options that the reader depends on, which the user may not set."""
    if clashes := sorted(fixed.keys() & options.keys()):
        raise Error(f"{clashes[0]}= cannot be set here, as Python reads the output; run `vpxm {command}` to use it")
    with frame_spec(frames) as spec:
        chosen = {} if "frame" in options and spec == "all" else {"frames": spec}
        with running(command_line(command, capture, {**chosen, **fixed, **options}), subprocess.PIPE) as process:
            yield cast(BufferedReader, process.stdout)


@contextmanager
def private_stdout() -> Iterator[IO[bytes]]:
    """The standard output, for vpxm to read. From this call on, whatever else is printed goes to stderr."""
    with open(os.dup(1), "wb") as stream:
        os.dup2(2, 1)
        # What waits in a buffer would be lost to a timeout or a crash, and come after a traceback.
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        _pipes.add(stream)
        yield stream


def _widen(pipe: IO[bytes]) -> None:
    if sys.platform == "linux":
        import fcntl

        # The system may allow less, and the default size works too.
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def _release_pipes() -> None:
    """A forked process that kept its copy of a pipe would stop the program from seeing that it was closed."""
    with open(os.devnull, "r+b") as nothing:
        for pipe in _pipes:
            # Such a pipe is closed already.
            with suppress(ValueError):
                os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_release_pipes)


def _warn_and_find_errors(stderr: Iterable[str]) -> str:
    """Lines that are not messages, such as a complaint about an option, stand in where there is no error."""
    errors, others = [], []
    for line in stderr:
        try:
            message = json.loads(line)
            level, text = message["level"], message["text"]
        except (ValueError, TypeError, KeyError):
            others.append(line)
            continue
        if level == "error":
            errors.append(text)
        elif level == "warning":
            warnings.warn(text, CaptureWarning, stacklevel=2)
    return "\n".join(errors) or "".join(others).strip()

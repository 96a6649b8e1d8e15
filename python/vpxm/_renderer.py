"""vpxm as the back end of a live board."""

import subprocess
from contextlib import AbstractContextManager, ExitStack, suppress
from io import BufferedReader
from typing import IO, cast

from ._frames import Image, read_image
from ._program import Error, command_line, running
from ._scene import DrawList
from ._writer import Writer


class Renderer(AbstractContextManager["Renderer"]):
    """Draws lists as they come: ``with vpxm.Renderer() as renderer: image = renderer.draw(draw_list)``.

    Keyword arguments are the options of ``vpxm live``, such as ``ss=1``. One thread at a time may use it.
    """

    def __init__(self, **options: object) -> None:
        self._writer = Writer()
        self._stack = ExitStack()
        words = command_line("live", None, options)
        self._process = self._stack.enter_context(running(words, subprocess.PIPE, stdin=subprocess.PIPE))

    def draw(self, draw_list: DrawList) -> Image:
        """The list's picture, which is yours to keep. After an error in the list, the renderer goes on working."""
        stdin, stdout = cast(IO[bytes], self._process.stdin), cast(BufferedReader, self._process.stdout)
        if stdin.closed:
            raise Error("the renderer is closed")
        records, image = self._writer.frame(draw_list), None
        try:
            with suppress(OSError):
                stdin.write(records)
                stdin.flush()
                image = read_image(stdout)
        finally:
            # Once a frame is half sent or half read, no later picture can be trusted.
            if image is None:
                self.close()
        if image is None:
            raise Error("vpxm ended without drawing the frame")
        return image

    def close(self) -> None:
        """Ends the program, and raises its warnings."""
        stdin = cast(IO[bytes], self._process.stdin)
        if not stdin.closed and self._writer.frame_rate is None:
            # To vpxm, a capture without a record is an error.
            with suppress(OSError):
                stdin.write(self._writer.skip(0))
        self._stack.close()

    def __exit__(self, *_: object) -> None:
        self.close()

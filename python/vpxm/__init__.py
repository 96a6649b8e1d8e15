"""Replays VPXM captures into numpy arrays, and checks your own renderer against goldens.

Every function runs the ``vpxm`` program that was installed with this module, or the one that the environment variable
``VPXM`` names. Keyword arguments are that command's options: ``ss=1`` is ``--ss 1``, ``keep_going=True`` is
``--keep-going``, a tuple or an array is one value such as ``eye=(0, 9, 15)``, and a list repeats the option.
"""

from ._draws import Bitmap, Camera, Draw, DrawList, Fog, Light, Lighting, Mesh, Texture, draws
from ._frames import Image, frames
from ._goldens import assert_goldens, bless, serve
from ._program import CaptureWarning, Error, program
from ._records import Record, records

__all__ = [
    "Bitmap",
    "Camera",
    "CaptureWarning",
    "Draw",
    "DrawList",
    "Error",
    "Fog",
    "Image",
    "Light",
    "Lighting",
    "Mesh",
    "Record",
    "Texture",
    "assert_goldens",
    "bless",
    "draws",
    "frames",
    "program",
    "records",
    "serve",
]

"""A capture's records as objects."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ._program import Frames, StrPath, output


@dataclass(frozen=True, slots=True)
class Record:
    """One record, as ``vpxm dump`` spells it out.

    Attributes:
        offset: In the decompressed capture.
        frame: The frame that the next commit makes.
        name: The profile's name for the action, or ``"unknown"``.
        size: The payload's length in bytes.
        entries: The fields of further entries, where the record repeats.
        unknown: The words that the profile gives no meaning, by index, as unsigned integers.
        more: Unknown words beyond those listed. ``full=True`` lists all.
        tail: Any bytes after the last whole word.
    """

    offset: int
    frame: int
    action: int
    name: str
    size: int
    fields: dict[str, Any]
    entries: list[dict[str, Any]]
    unknown: dict[int, int]
    more: int
    tail: bytes


def records(capture: StrPath, frames: Frames = "all", **options: object) -> Iterator[Record]:
    """Yields the records that ``vpxm dump`` lists. Its filters are options, as in ``action="camera"``."""
    with output("dump", capture, frames, options, json=True) as stream:
        for line in map(json.loads, stream):
            yield Record(
                offset=line["offset"],
                frame=line["frame"],
                action=line["action"],
                name=line["name"],
                size=line["bytes"],
                fields=line["fields"],
                entries=line.get("entries", []),
                unknown={word["word"]: int(word["hex"], 16) for word in line["unknown"]},
                more=line["more"],
                tail=bytes(line["tail"]),
            )

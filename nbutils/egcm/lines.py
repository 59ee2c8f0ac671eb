"""From a user's line to pieces that BERT can read, and from its corrections back to the line."""

import re
from collections.abc import Sequence

from nbutils.text.script import is_spaced, simplified_characters, traditional_characters, unspaced

WINDOW = 126
_BREAKS = (re.compile(r".*[。！？!?；;\n]", re.S), re.compile(r".*[，、,：:\s]", re.S))


def windows(line: str, limit: int = WINDOW) -> list[str]:
    """Pieces that join to the line, cut after a sentence where possible, or else after a clause."""
    pieces, start = [], 0
    while len(line) - start > limit:
        found = (pattern.match(line, start, start + limit) for pattern in _BREAKS)
        end = next((match.end() for match in found if match), start + limit)
        pieces.append(line[start:end])
        start = end
    return [*pieces, line[start:]]


def without_spacing(line: str) -> tuple[str, Sequence[int]]:
    """What BERT should read of the line, and where each of those characters stands in it."""
    return unspaced(line) if is_spaced(line) else (line, range(len(line)))


def put_back(line: str, text: str, places: Sequence[int]) -> str:
    new = dict(zip(places, text, strict=True))
    return "".join(new.get(place, old) for place, old in enumerate(line))


def in_own_script(line: str, simplified: str, corrected: str) -> str:
    """The line with only the corrected characters replaced, in traditional script if that is mostly what it uses."""
    if corrected == simplified:
        return line

    def distance(other: str) -> int:
        return sum(a != b for a, b in zip(line, other, strict=True))

    traditional = distance(simplified) > distance(traditional_characters(line))
    replacements = traditional_characters(corrected) if traditional else corrected
    columns = zip(line, simplified, corrected, replacements, strict=True)
    return "".join(old if before == after else new for old, before, after, new in columns)


def same_word(written: str, other: str) -> bool:
    """Whether two characters are regional forms of one, which is no misspelling."""
    return {written, other} in ({"着", "著"}, {"你", "妳"}) or simplified_characters(written) == other

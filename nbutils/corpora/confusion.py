"""Which characters are mistaken for which, and misspellings made from that."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from nbutils.corpora.catalogue import texts
from nbutils.readers import Spelling
from nbutils.readers.text_files import split_lines
from nbutils.text.pinyin import syllables
from nbutils.text.script import simplified_characters

_BY_SHAPE = 0.1  # the share of made errors that look alike rather than sound alike
_ADJACENT = 0.15  # the share that spoil the next character too


@dataclass(frozen=True)
class ConfusionSets:
    """For each character, the others that sound like it, and those that look like it."""

    sound: dict[str, str] = field(repr=False)
    shape: dict[str, str] = field(repr=False)

    def of(self, character: str) -> str:
        return "".join(dict.fromkeys(self.sound.get(character, "") + self.shape.get(character, "")))


def _merged(rows: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Several traditional characters can share a simplified form, so keys repeat."""
    sets: defaultdict[str, set[str]] = defaultdict(set)
    for key, others in rows:
        sets[simplified_characters(key)].update(simplified_characters(others))
    return {key: "".join(sorted(others - {key, " "})) for key, others in sets.items()}


@cache
def official_confusions() -> ConfusionSets:
    """The SIGHAN 2013 organisers' sets. The list that circulates with Wang271K holds test errors, and is not used."""
    sounds, shapes = map(split_lines, texts("sighan-official")[:2])
    # Four columns of sounds follow the key; the fifth, same radical and stroke count, is neither sound nor shape.
    sound = _merged((cells[0], "".join(cells[1:5])) for cells in (line.split("\t") for line in sounds[1:]))
    return ConfusionSets(sound, _merged((line[0], line[2:]) for line in shapes if line))


@cache
def homophones() -> ConfusionSets:
    """For the starter data: the 3,755 common characters of GB 2312, grouped by their usual syllable."""
    codes = (bytes([row, column]) for row in range(0xB0, 0xD8) for column in range(0xA1, 0xFF))
    groups: defaultdict[str, str] = defaultdict(str)
    for character in "".join(code.decode("gb2312") for code in list(codes)[:3755]):
        groups[syllables(character)[0].toneless] += character
    return ConfusionSets({c: group.replace(c, "") for group in groups.values() for c in group}, {})


def misspell(sentences: Sequence[str], confusions: ConfusionSets, seed: int = 0) -> list[Spelling]:
    """Spoil one place in each sentence. A writer's slip is a character that they know, so common ones are favoured."""
    chooser, counts = random.Random(seed), Counter("".join(sentences))

    def slip(character: str) -> str:
        by_shape = chooser.random() < _BY_SHAPE and confusions.shape.get(character)
        others = by_shape or confusions.sound.get(character) or character
        return chooser.choices(others, [counts[other] + 0.1 for other in others])[0]

    spoilt = []
    for sentence in sentences:
        start = chooser.choice([i for i, c in enumerate(sentence) if confusions.sound.get(c)] or [0])
        end = start + 1 + (chooser.random() < _ADJACENT)
        spoilt.append(Spelling(sentence[:start] + "".join(map(slip, sentence[start:end])) + sentence[end:], sentence))
    return spoilt

"""How Chinese characters are read aloud."""

from functools import cache
from typing import NamedTuple

from nbutils.text.script import is_chinese


class Syllable(NamedTuple):
    initial: str  # the opening consonant, if any
    final: str
    tone: int  # 1 to 4, or 5 for none

    @property
    def toneless(self) -> str:
        return self.initial + self.final


@cache
def syllables(character: str) -> tuple[Syllable, ...]:
    """Every reading of a character, the usual one first; none for anything else."""
    from pypinyin import Style, pinyin
    from pypinyin.contrib.tone_convert import to_initials

    found = pinyin(character, Style.TONE3, heteronym=True, neutral_tone_with_five=True, errors="ignore")
    readings = [(to_initials(reading, strict=False), reading) for reading in (found[0] if found else [])]
    return tuple(Syllable(initial, reading[len(initial) : -1], int(reading[-1])) for initial, reading in readings)


def spell_out(text: str) -> list[str]:
    """Pinyin with tone marks for each character, read in its context; an empty string for anything else."""
    from pypinyin import Style, lazy_pinyin

    readings = lazy_pinyin(text, Style.TONE, errors=list)  # type: ignore[arg-type]
    return [reading if is_chinese(c) else "" for c, reading in zip(text, readings, strict=True)]

"""Chinese characters, and their simplified and traditional forms."""

import re
from functools import cache
from typing import Any

HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HAN_RUN = re.compile(f"[{HAN}]+")


@cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)


def is_chinese(token: str) -> bool:
    """Whether this is one Chinese character."""
    return len(token) == 1 and bool(_HAN_RUN.match(token))


def has_chinese(text: str) -> bool:
    return bool(_HAN_RUN.search(text))


def simplify(text: str) -> str:
    """Traditional script to simplified; everything else is left as it is."""
    return _converter("t2s").convert(text)


def _in_place(text: str, direction: str) -> str:
    def convert(run: re.Match[str]) -> str:
        converted = _converter(direction).convert(run[0])
        return converted if len(converted) == len(run[0]) else run[0]

    return _HAN_RUN.sub(convert, text)


def simplified_characters(text: str) -> str:
    """Like `simplify`, but sure to keep every character's place, whatever the text holds."""
    return _in_place(text, "t2s")


def traditional_characters(text: str) -> str:
    """The way back, in the forms used in Taiwan."""
    return _in_place(text, "s2tw")


def is_spaced(text: str) -> bool:
    """Whether spaces divide its characters or its words, as they do in corpora that a program has tokenized."""
    return " " in text and 3 * len(re.findall(f"[{HAN}] (?=.)", text)) > len(re.findall(f"[{HAN}]", text))


def unspaced(text: str) -> tuple[str, list[int]]:
    """Spaced text as it was before, and the place of each character that is left. Latin words stay apart."""
    every_other = not text.strip()[1::2].strip(" ")
    left = re.finditer("[^ ]" if every_other else "[^ ]|(?<=[A-Za-z]) (?=[A-Za-z])", text)
    places = [character.start() for character in left]
    return "".join(text[place] for place in places), places

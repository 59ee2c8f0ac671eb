"""A line, cut into the pieces that a translator can take one at a time, and put together again."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import sentencex

from nbutils.text.normalise import Language
from nbutils.translation.copying import spans

_WINDOW = 500  # characters that the splitter sees at once, since its time grows faster than its input
_INNER_END = re.compile(r"[.!?。！？｡…][^.!?。！？｡…]")
# Speech ends in a mark of punctuation. A quoted word or title does not, and stays in its sentence.
_SPEECH = re.compile(
    r"""[“「]([^“”「」]*[.,!?。，！？…])\s*[”」]|(?<![A-Za-z0-9])"(?! )([^"]*[.,!?。，！？…])"(?![A-Za-z0-9])"""
)
_SAID = re.compile(".{0,8}[说說问問答喊叫][道着著了]?[。，：.,:]?$")
_QUOTES = {"en": '""', "zh": "“”"}


class Piece(NamedTuple):
    text: str
    opens: bool = False  # whether a quotation begins with it
    closes: bool = False


def cut(line: str, language: Language) -> Iterator[Piece]:
    """Its sentences. Speech is translated apart from its speaker, so that neither is lost and the quotes pair up."""
    done, found = 0, list(_SPEECH.finditer(line))
    whole = _inside_copies(line, language) if found else set()
    for speech in (speech for speech in found if speech.start() not in whole):
        yield from map(Piece, sentences(line[done : speech.start()], language))
        said, done = sentences(speech[1] or speech[2], language), speech.end()
        yield from (Piece(text, number == 0, number == len(said) - 1) for number, text in enumerate(said))
    yield from map(Piece, sentences(line[done:], language))


def _inside_copies(text: str, language: Language) -> set[int]:
    return {place for span in spans(text, language) for place in range(span.start + 1, span.end)}


def sentences(text: str, language: Language) -> list[str]:
    """By sentencex, which knows abbreviations. An address or a piece of code is never cut."""
    # It would not cut Chinese before a digit or a Latin word, though 。 can mean nothing else.
    return [
        sentence for part in re.split("(?<=[。！？])(?=[A-Za-z0-9 ])", text) for sentence in _by_library(part, language)
    ]


def _by_library(text: str, language: Language) -> list[str]:
    ends, start = [0], 0
    if _INNER_END.search(text):
        whole = _inside_copies(text, language)
        while start < len(text):
            found = sentencex.get_sentence_boundaries(language, window := text[start : start + _WINDOW])
            inner = [start + sentence["end_index"] for sentence in found[:-1]]  # the last may go on past the window
            ends += [end for end in inner if end not in whole]
            start = (
                max(inner[-1] if inner else 0, start + len(window) // 2) if start + _WINDOW < len(text) else len(text)
            )
    return [part for a, b in zip(ends, [*ends[1:], len(text)], strict=True) if (part := text[a:b].strip())]


def join(pieces: list[Piece], translations: list[str], language: Language, casing: Mapping[str, str]) -> str:
    parts: list[str] = []
    for before, piece, after, text in zip([None, *pieces], pieces, [*pieces[1:], None], translations, strict=False):
        leads_in = after and after.opens and not piece.closes
        if (leads_in or piece.closes) and piece.text[-1] in ",，:：":  # the model ends everything as a sentence
            text = text.rstrip(".。,，:：!！") + {"en": ",", "zh": "：" if leads_in else "，"}[language]
        first = re.match("[A-Z][a-z]+", text)
        names_speaker = before and before.closes and not piece.opens and _SAID.match(piece.text)
        if language == "en" and names_speaker:
            parts[-1] = re.sub(r'(?<!\.)\."$', ',"', parts[-1])
            text = (
                text[0].lower() + text[1:]
                if first and first[0].lower() not in casing and first[0] not in piece.text
                else text
            )
        parts.append(_QUOTES[language][0] * piece.opens + text + _QUOTES[language][1] * piece.closes)
    return (" " if language == "en" else "").join(parts)

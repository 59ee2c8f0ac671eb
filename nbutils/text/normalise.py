"""One spelling for what the model reads, and ordinary spelling again for what it writes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from nbutils.text.script import HAN, simplify

Language = Literal["zh", "en"]

_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_START = re.compile(r"""(^["'(]*|[.?!]["']? +["'(]*)([a-z])""")
_QUOTES = {"en": str.maketrans("‘’“”", "''\"\""), "zh": str.maketrans("「」『』", "“”‘’")}
_FULL_WIDTH = str.maketrans(",?!:;()", "，？！：；（）")


def normalise(text: str, language: Language) -> str:
    """Half-width forms, lower case, simplified script, single spaces, and no invisible characters."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().translate(_QUOTES[language]).split())
    if not text.isprintable():
        text = " ".join("".join(c for c in text if unicodedata.category(c) not in ("Cc", "Cf", "Cs")).split())
    if language == "zh":
        # A space means something in Chinese text only between two Latin words.
        text = re.sub(r"(?<![a-z0-9]) | (?![a-z0-9])", "", simplify(text))
    return text


def learn_casing(sentences: Iterable[str]) -> dict[str, str]:
    """The words that are mostly capitalised in mid-sentence, such as {"tom": "Tom"}."""
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word in _WORD.finditer(sentence):
            before = sentence[: word.start()].rstrip(" ")
            if before and before[-1] not in '.?!"“':
                forms[word[0].lower()][word[0]] += 1
    usual = {word: counts.most_common(1)[0][0] for word, counts in sorted(forms.items())}
    return {word: form for word, form in usual.items() if word != form}


def restore(text: str, language: Language, casing: Mapping[str, str]) -> str:
    """Capitals for English; full-width punctuation for Chinese, except inside a number."""
    text = " ".join(text.split())
    if language == "zh":
        text = re.sub(rf"(?<=[{HAN}])\.(?!\.)", "。", re.sub(r"\.{3,}", "……", text))
        text = re.sub(r"[a-z]+", lambda word: casing.get(word[0], word[0]), text)
        return re.sub(r"(?<!\d)[,:]|[,:](?!\d)|[?!;()]", lambda mark: mark[0].translate(_FULL_WIDTH), text)
    text = _WORD.sub(lambda word: casing.get(word[0], word[0]), text)
    text = re.sub(r"(?<=\w')[A-Z](?![A-Za-z])", lambda letter: letter[0].lower(), re.sub(r"\bi\b", "I", text))
    return _SENTENCE_START.sub(_capitalise, text)


def _capitalise(start: re.Match[str]) -> str:
    if re.search(r"\b[ap]\.m$", start.string[: start.start()], re.IGNORECASE):
        return start[0]
    return start[1] + start[2].upper()


def has_letters_of(language: Language, text: str) -> bool:
    return bool(re.search(f"[{HAN}]" if language == "zh" else "[a-z]", normalise(text, language)))

"""New pairs out of real ones: a word and its translation give way to a mark, or to a dictionary's rarer word."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from nbutils.corpora import Pair
from nbutils.corpora.dictionary import Word
from nbutils.text.normalise import Language
from nbutils.text.words import chinese_words
from nbutils.translation.copying import MARKS, NUMBER_MARKS, WORD_MARKS, marked, spans

_RARE = 8  # a word that the real pairs have this often needs no help
_TAUGHT = 9000  # the commonest words of the dictionary, among those that are rare in the pairs
_ENDINGS = {"noun": ("", "s"), "verb": ("", "s", "ed", "ing")}
_JOINED = 0.15  # the share of the pairs with marks that are two in one, so that a sentence may hold many


class Slot(NamedTuple):
    """The places of a word and of its translation."""

    zh: tuple[int, int]
    en: tuple[int, int]
    kind: str  # "number", "copy", or a dictionary's kind
    ending: str = ""


def shared_slots(pair: Pair, source: Language, known: Mapping[str, str], least: int = 11) -> list[Slot]:
    """What would be hidden in the source, wherever the target has it too."""
    target: Language = "en" if source == "zh" else "zh"
    found, text = list(spans(getattr(pair, source), source, known, least)), getattr(pair, target)
    numbers = [span for span in spans(text, target, least=0) if span.value] if found else []
    slots: list[Slot] = []
    for span in found:
        if span.value:
            places = [(other.start, other.end) for other in numbers if other.value == span.value]
        else:
            places = [match.span() for match in re.finditer(_alone(span.copy), text)]
        own, kind = (span.start, span.end), "number" if span.value else "copy"
        candidates = (Slot(own, place, kind) if source == "zh" else Slot(place, own, kind) for place in places)
        slots += [slot for slot in candidates if _is_free(slot, slots)][:1]
    return slots


def _alone(word: str) -> str:
    return rf"(?<![A-Za-z0-9-]){re.escape(word)}(?![A-Za-z0-9-])"


def _is_free(slot: Slot, taken: list[Slot]) -> bool:
    return not any(
        a[0] < b[1] and b[0] < a[1] for other in taken for a, b in ((slot.zh, other.zh), (slot.en, other.en))
    )


def _filled(pair: Pair, words: Mapping[Slot, tuple[str, str]]) -> Pair:
    zh = marked(pair.zh, {slot.zh: word[0] for slot, word in words.items()})
    return Pair(zh, marked(pair.en, {slot.en: word[1] for slot, word in words.items()}))


def with_marks(pair: Pair, slots: Sequence[Slot], chooser: random.Random, used: str = "") -> Pair:
    """The marks are drawn at random, so that each is learned as well as any other."""
    left, words = [mark for mark in chooser.sample(MARKS, len(MARKS)) if mark not in used], {}
    for slot in slots:
        # A number may also stand for a noun: "The answer is 37."
        marks = (
            NUMBER_MARKS if slot.kind == "number" or (slot.kind == "noun" and chooser.random() < 0.15) else WORD_MARKS
        )
        if mark := next((mark for mark in left if mark in marks), None):
            left.remove(mark)
            words[slot] = mark, mark
    return _filled(pair, words)


def inflected(gloss: str, ending: str, kind: str) -> str:
    """By the regular rules: irregular words are common, and so are never swapped in."""
    words = gloss.split()
    word = words[place := 0 if kind == "verb" else -1]
    if ending in ("s", "ed") and re.search("[^aeiou]y$", word):
        word = word[:-1] + ("ie" if ending == "s" else "i")
    elif ending == "s" and re.search("(s|x|sh|ch)$", word):
        word += "e"
    elif ending in ("ed", "ing"):
        word = re.sub("^([^aeiou]+[aeiou]([bgmnpt]))$", r"\1\2", word).removesuffix("e")
    words[place] = word + ending
    return " ".join(words)


class PairMaker:
    def __init__(self, pairs: Sequence[Pair], words: Sequence[Word]) -> None:
        by_chinese, counts = {word.zh: word for word in words}, Counter[str]()
        self.slotted: list[tuple[Pair, list[Slot]]] = []
        self.by_kind: defaultdict[str, list[tuple[Pair, Slot]]] = defaultdict(list)
        for pair in pairs:
            counts.update(cut := chinese_words(pair.zh))
            slots = shared_slots(pair, "zh", {}, least=2)
            for slot in (slot for word in cut if word in by_chinese for slot in _glossed(pair, by_chinese[word])):
                slots += [slot] * _is_free(slot, slots)
            for slot in slots:
                self.by_kind[slot.kind].append((pair, slot))
            if markable := [slot for slot in slots if slot.kind not in ("verb", "adjective")]:
                self.slotted.append((pair, markable))
        self.rare = [word for word in words if counts[word.zh] < _RARE and word.kind in self.by_kind][:_TAUGHT]
        # Without weights, a mark would nearly always stand for Tom.
        weights = (
            max(1 if slot.kind == "number" else 0.5 / counts.get(pair.zh[slice(*slot.zh)], 1) ** 0.3 for slot in slots)
            for pair, slots in self.slotted
        )
        self.weights = list(accumulate(weights))

    def with_marks(self, count: int, chooser: random.Random) -> Iterator[Pair]:
        def one(used: str = "") -> Pair:
            ((pair, slots),) = chooser.choices(self.slotted, cum_weights=self.weights)
            some = [slot for slot in slots if slot.kind in ("number", "copy") or chooser.random() < 0.5]
            return with_marks(pair, some or [chooser.choice(slots)], chooser, used)

        for _ in range(count if self.slotted else 0):
            if (pair := one()).en.endswith(".") and chooser.random() < _JOINED:
                second = one(used=pair.zh)
                pair = Pair(f"{pair.zh.rstrip('。.')}，{second.zh}", f"{pair.en[:-1]}, and {second.en}")
            yield pair

    def with_rare_words(self, count: int, chooser: random.Random) -> Iterator[Pair]:
        for _ in range(count if self.rare else 0):
            word = self.rare[int(len(self.rare) * chooser.random() ** 1.5)]  # the commoner, the more often
            pair, slot = chooser.choice(self.by_kind[word.kind])
            gloss = inflected(word.glosses[0], slot.ending, word.kind)
            zh, en = _filled(pair, {slot: (word.zh, gloss)})
            article = "an" if re.match("(?i)[aeio]|u[^nst]|un[^i]", gloss) else "a"
            yield Pair(zh, re.sub(rf"(?i)\ban?(?= {re.escape(gloss)})", article, en))


def _glossed(pair: Pair, word: Word) -> Iterator[Slot]:
    """Its slot, if it stands once in the Chinese and one of its glosses once in the English."""
    english = pair.en.lower()
    for gloss in word.glosses if pair.zh.count(word.zh) == 1 and len(english) == len(pair.en) else ():
        for ending in _ENDINGS.get(word.kind, ("",)) if gloss.lower()[:2] in english else ():
            form = inflected(gloss, ending, word.kind).lower()
            if form in english and len(found := list(re.finditer(_alone(form), english))) == 1:
                start = pair.zh.index(word.zh)
                yield Slot((start, start + len(word.zh)), found[0].span(), word.kind, ending)
                return

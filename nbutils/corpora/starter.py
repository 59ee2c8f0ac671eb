"""The starter data: a small grammar of everyday sentences, which knows which word translates which."""

import random
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from nbutils.files import course_folder
from nbutils.readers import Pair

CREDIT = "synthetic: made by this course's model-written grammar (MIT)"


@dataclass(frozen=True)
class AlignedPair:
    pair: Pair
    links: tuple[tuple[range, range], ...]  # (Chinese characters, English characters) of each translated word


@dataclass(frozen=True, eq=False)
class _Word:
    """One object placed in both word orders is a link; either side may be empty."""

    zh: str = ""
    en: str = ""


_Orders = tuple[list[_Word], list[_Word]]  # Chinese order, English order


class _Grammar:
    def __init__(self) -> None:
        self.words = tomllib.loads((course_folder("data") / "starter.toml").read_text(encoding="utf-8"))
        self.random = random.Random(0)

    def pick(self, kind: str) -> list[str]:
        return self.random.choice(self.words[kind]).split("|")

    def word(self, kind: str) -> _Word:
        return _Word(*self.pick(kind)[:2])

    def subject(self) -> tuple[list[_Word], bool]:
        """Who acts, and whether English treats them as third person singular."""
        if self.random.random() < 0.3:
            return [self.word("owners"), _Word(zh="的"), self.word("relatives")], True
        zh, en, be = self.pick("people")
        return [_Word(zh, en)], be == "is"

    def place(self) -> list[_Word]:
        if self.random.random() < 0.4:
            return []
        zh, en, preposition, article = self.pick("places")
        return [_Word("在", preposition), _Word(en=article), _Word(zh, en)]

    def transaction(self, past: bool) -> tuple[_Word, list[str]]:
        *thing, verbs = self.pick("things")
        verb = self.random.choice(verbs)
        return _Word(verb, self.words["verbs"][verb].split("|")[past]), thing

    def counted_event(self, question: bool) -> _Orders:
        """他昨天在学校买了三本书: time and place before the verb; a numeral and its measure word."""
        past = self.random.random() < 0.6
        (who, _), when, where = self.subject(), self.word("past" if past else "future"), self.place()
        verb, (zh, singular, plural, measure) = self.transaction(past and not question)
        number = self.word("numbers")
        what = [number, _Word(zh=measure), _Word(zh, singular if number.en == "one" else plural)]
        if past:
            chinese = [*who, when, *where, verb, _Word(zh="了"), *what]
            return chinese, [_Word(en="did" if question else ""), *who, verb, *what, *where, when]
        will = _Word("会", "will")
        opening = [will, *who] if question else [*who, will]
        return [*who, when, will, *where, verb, *what], [*opening, verb, *what, *where, when]

    def habit(self, question: bool) -> _Orders:
        """她每天在家喝茶: only English marks the verb for its subject."""
        (who, third), when, where = self.subject(), self.word("habit"), self.place()
        zh, plain, inflected, *thing = self.pick("activities")
        action = [_Word(zh, inflected if third and not question else plain), _Word(*thing)]
        helper = _Word(en=("does" if third else "do") if question else "")
        return [*who, when, *where, *action], [helper, *who, *action, *where, when]

    def relative_clause(self, question: bool) -> _Orders:
        """我昨天买的书很贵: the clause comes before its noun in Chinese, and after it in English."""
        (who, _), when, quality = self.subject(), self.word("past"), self.word("adjectives")
        verb, (zh, singular, _, _) = self.transaction(past=True)
        noun, be = _Word(zh, singular), _Word(en="is")
        phrase = [_Word(en="the"), noun, _Word(en="that"), *who, verb, when]
        chinese = [*who, when, verb, _Word(zh="的"), noun, _Word(zh="" if question else "很"), quality]
        return chinese, [be, *phrase, quality] if question else [*phrase, be, quality]

    def sentence(self, patterns: Sequence[Callable[[bool], _Orders]] = ()) -> AlignedPair:
        question = self.random.random() < 0.25
        pattern = self.random.choice(patterns or [self.counted_event, self.habit, self.relative_clause])
        chinese, english = pattern(question)
        zh, zh_spans = _write([(word, word.zh) for word in chinese], "")
        en, en_spans = _write([(word, word.en) for word in english], " ")
        pair = Pair(zh + ("吗？" if question else "。"), en[0].upper() + en[1:] + ("?" if question else "."))
        return AlignedPair(pair, tuple((span, en_spans[word]) for word, span in zh_spans.items() if word in en_spans))


def _write(words: list[tuple[_Word, str]], space: str) -> tuple[str, dict[_Word, range]]:
    text, spans = "", {}
    for word, spelling in words:
        if spelling:
            text += (space if text else "") + spelling
            spans[word] = range(len(text) - len(spelling), len(text))
    return text, spans


@cache
def starter_sentences(count: int = 6000) -> tuple[AlignedPair, ...]:
    """The first `count` sentences of one fixed sequence, less any repeats."""
    grammar = _Grammar()
    return tuple(dict.fromkeys(grammar.sentence() for _ in range(count)))


@cache
def starter_documents(count: int = 400) -> tuple[str, ...]:
    """English paragraphs, in turn about shopping and about habits. Each keeps to a few people, places and things."""
    grammar = _Grammar()
    words, documents = grammar.words, []
    topics = [grammar.counted_event, grammar.relative_clause], [grammar.habit]
    for number in range(count):
        few = {kind: grammar.random.sample(words[kind], 2) for kind in ("people", "relatives", "places", "things")}
        grammar.words = words | few
        documents.append(" ".join(grammar.sentence(topics[number % 2]).pair.en for _ in range(12)))
    return tuple(documents)


def starter_topics(count: int = 400) -> list[tuple[str, str]]:
    """English sentences, each with the kind of thing that it says. None comes twice."""
    grammar = _Grammar()
    patterns = {"event": grammar.counted_event, "habit": grammar.habit, "opinion": grammar.relative_clause}
    labels = grammar.random.choices(list(patterns), k=count)
    return list({grammar.sentence([patterns[label]]).pair.en: label for label in labels}.items())

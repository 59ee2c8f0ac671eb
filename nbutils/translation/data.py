"""What a translator reads and writes: its two languages, and their tokenizers."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from nbutils.corpora import Corpus, Pair
from nbutils.corpora.dictionary import dictionary
from nbutils.errors import CourseError
from nbutils.text import Tokenizer, Vocabulary
from nbutils.translation.copying import MARKS
from nbutils.translation.growth import grown
from nbutils.translation.made_pairs import PairMaker, shared_slots, with_marks
from nbutils.translation.recipes import Recipe


def new_tokenizers(
    corpus: Corpus, recipe: Recipe, to: str = "en", parents: tuple[Tokenizer, Tokenizer] | None = None
) -> tuple[Tokenizer, Tokenizer]:
    """The source's and the target's: learned afresh, or grown from their `parents`."""

    def tokenizer(language: Any, min_count: int, parent: Tokenizer | None) -> Tokenizer:
        kind = recipe.chinese_tokens if language == "zh" else recipe.english_tokens
        sentences = [getattr(pair, language) for pair in corpus.train]
        if parent is None:
            return Tokenizer.train(sentences, language, kind, recipe.merges, min_count)
        if parent.language != language:
            raise CourseError(f"The parent model translates to {source_language(to)}, not to {to}.")
        if parent.kind != kind:
            raise CourseError(f"A model keeps its parent's tokens, which for {language} are {parent.kind}, not {kind}.")
        return grown(parent, sentences, min_count)

    sides = zip((source_language(to), to), (2, recipe.target_min_count), parents or (None, None), strict=True)
    source, target = (_with_made_tokens(tokenizer(*side), corpus, recipe) for side in sides)
    return source, target


def _with_made_tokens(tokenizer: Tokenizer, corpus: Corpus, recipe: Recipe) -> Tokenizer:
    """With all that the recipe's made pairs will hold."""
    if recipe.dictionary_pairs:
        words = pair_maker(corpus).rare
        sentences = [word.zh if tokenizer.language == "zh" else f"a {word.glosses[0]}" for word in words]
        tokenizer = grown(tokenizer, sentences, min_count=1)
    if recipe.marked_pairs:
        spaced = [f"▁{mark}" for mark in MARKS if (tokenizer.language, tokenizer.kind) == ("en", "bpe")]
        tokenizer = replace(tokenizer, vocabulary=Vocabulary([*tokenizer.vocabulary.tokens, *MARKS, *spaced]))
    return tokenizer


@lru_cache(1)
def _pair_maker(pairs: tuple[Pair, ...]) -> PairMaker:
    return PairMaker(pairs, dictionary())


def pair_maker(corpus: Corpus) -> PairMaker:
    return _pair_maker(tuple(corpus.train))


def made_pairs(corpus: Corpus, recipe: Recipe, seed: int) -> list[Pair]:
    """An epoch's own."""
    chooser, maker = random.Random(seed), pair_maker(corpus)
    marked, rare = (round(share * len(corpus.train)) for share in (recipe.marked_pairs, recipe.dictionary_pairs))
    return [*maker.with_marks(marked, chooser), *maker.with_rare_words(rare, chooser)]


def as_seen(pairs: Sequence[Pair], source: Tokenizer) -> list[Pair]:
    """As a translator that copies will meet them: with marks for what both sides share."""
    chooser = random.Random(0)
    return [
        pair
        if set(MARKS) & set(pair.zh)
        else with_marks(pair, shared_slots(pair, source.language, source.casing), chooser)
        for pair in pairs
    ]


def source_language(to: str) -> str:
    if to not in ("en", "zh"):
        raise CourseError(f"Cannot translate to {to!r}: choose en or zh.")
    return "zh" if to == "en" else "en"

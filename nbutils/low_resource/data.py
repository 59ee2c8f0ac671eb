"""A few pairs and some lone text, cut from a corpus's training part, and three ways to make more examples."""

import random
from dataclasses import dataclass, field, replace

from nbutils.corpora import Corpus
from nbutils.text import EOS, SOS, UNK, Example, Tokenizer
from nbutils.translation import Translator, greedy_cached


@dataclass(frozen=True)
class FewPairs:
    corpus: Corpus  # its dev and test parts are whole
    english: list[str] = field(repr=False)
    chinese: list[str] = field(repr=False)


def few_pairs(corpus: Corpus, count: int | None) -> FewPairs:
    """Keep `count` pairs. Half of the rest give up their English, and the other half their Chinese.

    No lone sentence is in a kept pair, and the corpus pairs no lone sentence with another.
    """
    pairs = corpus.sample(None)
    kept = pairs[:count]
    known = {sentence for pair in kept for sentence in pair}
    rest = [pair for pair in pairs[len(kept) :] if known.isdisjoint(pair)]
    english = dict.fromkeys(pair.en for pair in rest[::2])
    translations = {pair.zh for pair in pairs if pair.en in english}
    chinese = dict.fromkeys(
        pair.zh for pair in rest[1::2] if pair.zh not in translations
    )
    return FewPairs(replace(corpus, train=kept), list(english), list(chinese))


def both_ways(examples: list[Example]) -> list[Example]:
    """Every (source ids, target ids) example, and then every one turned round."""
    return examples + [(target, source) for source, target in examples]


def back_translate(backward: Translator, sentences: list[str]) -> list[Example]:
    """Examples for the opposite direction to `backward`'s: the source is its guess, and
    the target is real text."""
    targets = [
        ids
        for ids in map(backward.source.encode, sentences)
        if len(ids) <= backward.model.settings.max_length
    ]
    guesses = backward.run(greedy_cached, targets)
    return [
        ([SOS, *guess, EOS], target)
        for guess, target in zip(guesses, targets, strict=True)
    ]


def denoising(
    tokenizer: Tokenizer, sentences: list[str], seed: int = 0
) -> list[Example]:
    """Examples in one language: the source is a damaged copy of the target, with tokens
    hidden and out of order."""
    chance, examples = random.Random(seed), []
    for target in map(tokenizer.encode, sentences):
        hidden = [UNK if chance.random() < 0.3 else token for token in target[1:-1]]
        # None moves by more than 3.
        order = sorted(
            range(len(hidden)), key=lambda place: place + chance.uniform(0, 4)
        )
        examples.append(([SOS, *(hidden[place] for place in order), EOS], target))
    return examples

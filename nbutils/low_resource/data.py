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
    """Every (source ids, target ids) example, and then every one reversed."""
    reverse = [(target, source) for source, target in examples]
    return examples + reverse


def back_translate(backward: Translator, sentences: list[str]) -> list[Example]:
    """Synthetic examples, for the opposite direction to `backward`'s."""
    limit = backward.model.settings.max_length
    encoded = [backward.source.encode(sentence) for sentence in sentences]
    targets = [ids for ids in encoded if len(ids) <= limit]
    guesses = backward.run(greedy_cached, targets)  # greedy decoding, in batches
    examples = []
    for guess, target in zip(guesses, targets, strict=True):
        source = [SOS, *guess, EOS]  # a search leaves these two out
        # What `backward` wrote will be read, and what it read will be predicted.
        examples.append((source, target))
    return examples


def denoising(
    tokenizer: Tokenizer, sentences: list[str], seed: int = 0
) -> list[Example]:
    """Examples in one language, whose source is a damaged copy of the target."""
    rng = random.Random(seed)
    examples = []
    for sentence in sentences:
        target = tokenizer.encode(sentence)
        tokens = target[1:-1]  # <sos> and <eos> are not damaged
        masked = [UNK if rng.random() < 0.3 else token for token in tokens]
        # Add noise to each position, and sort. No token can move by more than 3.
        noisy_positions = [i + rng.uniform(0, 4) for i in range(len(masked))]
        pairs = sorted(zip(noisy_positions, masked, strict=True))
        shuffled = [token for _, token in pairs]
        examples.append(([SOS, *shuffled, EOS], target))
    return examples

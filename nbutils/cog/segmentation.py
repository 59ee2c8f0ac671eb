"""Forward maximum matching: how a text could have been copied together from a collection."""

import random

import numpy as np

from nbutils.cog.collection import Collection, PairIndex, Phrase
from nbutils.cog.tokenizer import PAD, UNK


def longest_copy(ahead: list[int], index: PairIndex, barred: int | None) -> tuple[int, np.ndarray]:
    """How many tokens from the front of `ahead` can be copied as whole words, and from which places.

    The last token of `ahead` only says whether the one before it ends a word. No place is in the document `barred`.
    """
    places = index.places(ahead[0], ahead[1])
    places = places[index.documents[places] != barred]
    best = 1, places[:0]
    for length in range(2, len(ahead)):
        places = places[index.tokens[places + length - 1] == ahead[length - 1]]  # a chunk's edge matches nothing
        if not len(places) or min(ahead[:length]) <= UNK or not index.starts_word[ahead[0]]:
            break
        whole = places[index.starts_word[index.tokens[places + length]]]
        if len(whole) and index.starts_word[ahead[length]]:
            best = length, whole
    return best


def segment(
    text: list[int], collection: Collection, barred: int | None, longest: int, seed: int = 0, same_lead: bool = False
) -> list[Phrase]:
    """From left to right, take the longest phrase that can be copied, or else one token.

    Its source is drawn from all its places. `same_lead` prefers those that come after the same token as it does here.
    """
    index, chooser = collection.index, random.Random(seed)
    phrases, at = [], 0
    while at < len(text):
        length, places = longest_copy([*text[at : at + longest + 1], PAD][: longest + 1], index, barred)
        if same_lead and at and len(alike := places[index.tokens[places - 1] == text[at - 1]]):
            places = alike
        source = divmod(int(places[chooser.randrange(len(places))]), index.width) if len(places) else ()
        phrases.append(Phrase(text[at : at + length], *source))
        at += length
    return phrases

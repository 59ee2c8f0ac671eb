"""Prompts from held-out documents, each with the text that really came next."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from nbutils.cog.tokenizer import UNK, ByteTokenizer
from nbutils.errors import CourseError
from nbutils.text import split_sentences


class Prompt(NamedTuple):
    text: str
    truth: str


def held_out_prompts(
    documents: Sequence[str], tokenizer: ByteTokenizer, count: int, size: int = 32, length: int = 128
) -> list[Prompt]:
    """At most `count`, the same every time, and none overlapping another. Each starts a sentence and ends a word.

    A prompt has about `size` tokens, none of them [UNK], and its truth has the `length` tokens after those.
    """
    found, starts_word = [], tokenizer.starts_word.tolist()
    for document in documents:
        tokens: list[int] = []
        for sentence in split_sentences(document):
            tokens += tokenizer.encode(sentence, limit=2 * size + length)
            end = next((end for end in range(size, min(2 * size, len(tokens))) if starts_word[tokens[end]]), size)
            if UNK in tokens[:end]:
                tokens = []
            elif len(tokens) >= end + length:
                found.append(Prompt(tokenizer.decode(tokens[:end]), tokenizer.decode(tokens[end : end + length])))
                tokens = []
    if not found:
        raise CourseError(f"No held-out document is long enough for a prompt: it takes {size + length} tokens.")
    return random.Random(0).sample(found, len(found))[:count]

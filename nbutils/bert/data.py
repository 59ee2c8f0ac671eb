"""Documents to BERT's training examples: pairs of segments, with some tokens hidden."""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from nbutils.bert.wordpiece import WordPiece
from nbutils.errors import CourseError
from nbutils.text import pad, split_sentences

# The target where nothing is asked; cross_entropy passes over it by default.
IGNORE = -100


class Gap(NamedTuple):
    """A place between two sentences."""

    document: int
    position: int


class EncodedDocuments(NamedTuple):
    tokens: list[list[int]]  # each document's ids
    gaps: list[Gap]


class BertBatch(NamedTuple):
    tokens: Tensor  # [batch, length], after masking
    segments: Tensor  # [batch, length]: 0 for A, 1 for B
    targets: Tensor  # [batch, length]: the original token where one was chosen, IGNORE elsewhere
    labels: Tensor  # [batch]: 0 if B follows A, 1 if it comes from another document


def encode_documents(
    documents: Iterable[str], tokenizer: WordPiece
) -> EncodedDocuments:
    encoded, special = EncodedDocuments([], []), set(tokenizer.special_ids)
    for number, document in enumerate(documents):
        sentences = [
            ids
            for sentence in split_sentences(document)
            if (ids := tokenizer.encode(sentence))
        ]
        # A text about BERT may spell out [MASK] or [PAD]. In training data these become [UNK].
        encoded.tokens.append(
            [tokenizer.unknown if n in special else n for ids in sentences for n in ids]
        )
        encoded.gaps.extend(
            Gap(number, end) for end in accumulate(map(len, sentences[:-1]))
        )
    if len({gap.document for gap in encoded.gaps}) < 2:
        raise CourseError(
            "Sentence pairs need two documents of two sentences or more, in both the training and the validation set."
        )
    return encoded


def make_pair(
    documents: EncodedDocuments, gap: Gap, room: int, chooser: random.Random
) -> tuple[list[int], list[int], int]:
    """A, B and their label, in `room` tokens.

    A ends at `gap`; B starts there, or at a gap in another document.
    """
    label = chooser.randrange(2)  # 0: B follows A. 1: it does not
    start = gap
    while label == 1 and start.document == gap.document:
        start = chooser.choice(documents.gaps)

    # A's size varies, so that [SEP] does not always stand in one place.
    size = chooser.randint(room // 3, 2 * room // 3)
    first = documents.tokens[gap.document][max(0, gap.position - size) : gap.position]
    end = start.position + room - len(first)  # B takes all the room that A leaves
    second = documents.tokens[start.document][start.position : end]
    return first, second, label


def join_segments(
    inputs: Sequence[Sequence[list[int]]], tokenizer: WordPiece
) -> tuple[Tensor, Tensor]:
    """Each input is (A,) or (A, B), and becomes [CLS] A [SEP] B [SEP].

    Returns tokens and segments, padded.
    """
    tokens, segments = [], []
    for first, *rest in inputs:
        a = [tokenizer.cls, *first, tokenizer.sep]
        b = [*rest[0], tokenizer.sep] if rest else []  # a single text has no B
        tokens.append(a + b)
        segments.append([0] * len(a) + [1] * len(b))
    return pad(tokens), pad(segments)  # both [batch, length]


def mask_tokens(
    tokens: Tensor,
    tokenizer: WordPiece,
    generator: torch.Generator,
    share: float = 0.15,
) -> tuple[Tensor, Tensor]:
    """What the model reads, and its targets. Both have the shape of `tokens`."""
    special = torch.tensor(tokenizer.special_ids)
    # Two numbers from 0 to 1 for each token: whether it is chosen, and what it becomes.
    choice, fate = torch.rand(2, *tokens.shape, generator=generator)
    chosen = (choice < share) & ~torch.isin(tokens, special)

    # A random ordinary token for every position, though few will be used.
    every_id = torch.arange(len(tokenizer))
    ordinary = every_id[~torch.isin(every_id, special)]
    picks = torch.randint(len(ordinary), tokens.shape, generator=generator)
    random_tokens = ordinary[picks]

    # A chosen token with a fate from 0.8 to 0.9 passes both lines unchanged.
    masked = torch.where(chosen & (fate < 0.8), tokenizer.mask, tokens)
    masked = torch.where(chosen & (fate >= 0.9), random_tokens, masked)
    targets = tokens.masked_fill(~chosen, IGNORE)  # the original token, in all 3 cases
    return masked, targets


def pair_batches(
    documents: EncodedDocuments,
    tokenizer: WordPiece,
    length: int,
    batch_size: int,
    count: int,
    seed: int = 0,
    device: torch.device | None = None,
    pair: Callable = make_pair,
    join: Callable = join_segments,
    mask: Callable = mask_tokens,
) -> list[BertBatch]:
    """At most `count` batches, which use no gap twice. Another seed gives other pairs and other masks."""
    chooser, generator = random.Random(seed), torch.Generator().manual_seed(seed)
    gaps = chooser.sample(documents.gaps, min(len(documents.gaps), count * batch_size))
    batches = []
    for start in range(0, len(gaps), batch_size):
        pairs = [
            pair(documents, gap, length - 3, chooser)
            for gap in gaps[start : start + batch_size]
        ]
        tokens, segments = join(
            [(first, second) for first, second, _ in pairs], tokenizer
        )
        masked, targets = mask(tokens, tokenizer, generator)
        labels = torch.tensor([label for *_, label in pairs])
        batches.append(
            BertBatch(
                *(part.to(device) for part in (masked, segments, targets, labels))
            )
        )
    return batches

"""Scores for generated text."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F

from nbutils.bert.wordpiece import split_words
from nbutils.cog.model import PrefixEncoder
from nbutils.cog.tokenizer import PAD, UNK, ByteTokenizer


def repetition(texts: Sequence[str], n: int) -> float:
    """rep-n: the per cent of word n-grams that already stood earlier in the same text."""
    grams = [[tuple(words[at : at + n]) for at in range(len(words) - n + 1)] for words in map(split_words, texts)]
    return 100 * sum(len(each) - len(set(each)) for each in grams) / max(1, sum(map(len, grams)))


def diversity(texts: Sequence[str]) -> float:
    """100 if nothing repeats, and near 0 for text that goes round in circles."""
    return 100 * math.prod(1 - repetition(texts, n) / 100 for n in (2, 3, 4))


def pair_overlap(written: str, truth: str) -> float:
    """The per cent of the true text's pairs of neighbouring words that the written text has too."""
    ours, true = (Counter(pairwise(split_words(text))) for text in (written, truth))
    return 100 * (ours & true).total() / max(1, true.total())


def bootstrap_interval(differences: Sequence[float], draws: int = 10_000) -> tuple[float, float]:
    """Where the mean falls 95 times in 100, when as many values are drawn again from these, with replacement."""
    values = torch.tensor(differences, dtype=torch.float)
    again = torch.randint(len(values), (draws, len(values)), generator=torch.Generator().manual_seed(0))
    low, high = values[again].mean(dim=1).quantile(torch.tensor([0.025, 0.975])).tolist()
    return low, high


@torch.no_grad()
def judged_perplexity(
    judge: PrefixEncoder, tokenizer: ByteTokenizer, prompts: Sequence[str], continuations: Sequence[str]
) -> float:
    """The perplexity of the continuations under another model, which reads each prompt first. [UNK] is not scored."""
    nats = []
    for prompt, continuation in zip(prompts, continuations, strict=True):
        tokens = torch.tensor([PAD, *tokenizer.encode(prompt + continuation)], device=judge.mask.device)[
            : judge.context
        ]
        start = min(len(tokenizer.encode(prompt)), len(tokens) - 1)
        scores = judge.token_scores(judge(tokens[None, :-1])[0, start:])[:, UNK + 1 :]
        wanted = tokens[start + 1 :] - (UNK + 1)
        nats.append(F.cross_entropy(scores[wanted >= 0], wanted[wanted >= 0], reduction="none"))
    return torch.cat(nats).mean().exp().item()

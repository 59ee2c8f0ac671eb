"""How high the true next phrase ranks among the spans of many chunks."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nbutils.cog.data import CogBatch
from nbutils.cog.model import CoG, span_scores
from nbutils.cog.tokenizer import PAD


def phrase_ranks(scores: Tensor, words: Tensor, targets: Tensor) -> Tensor:
    """Each target's rank, from 1: [questions, spans] -> [questions]. A tie counts against the target.

    Spans with the same words are one answer, which has the best of their scores.
    """
    answers, answer_of = words.unique(return_inverse=True)
    best = scores.new_full((len(scores), len(answers)), -torch.inf)
    best.scatter_reduce_(1, answer_of.expand_as(scores), scores, "amax")
    return (best >= best.gather(1, answer_of[targets, None])).sum(dim=1)


@torch.no_grad()
def encoder_scores(model: CoG, batch: CogBatch) -> Tensor:
    queries = model.eval().prefix(batch.text[:, :-1]).flatten(0, 1)[batch.asked]
    starts, ends = model.phrase(batch.sources)
    return span_scores(queries, starts, ends, batch.spans.first, batch.spans.last)


def lookup_scores(batch: CogBatch, reach: int = 4) -> Tensor:
    """The n-gram lookup: a span scores by how many tokens before it are the prefix's last, up to `reach`.

    Ties go to the words that are commonest among the candidates, then to the shorter span, then to the earlier.
    """
    before_question = F.pad(batch.text[:, :-1], (reach - 1, 0)).unfold(1, reach, 1).flatten(0, 1)[batch.asked]
    before_span = F.pad(batch.sources[:, :-1], (reach, 0)).unfold(1, reach, 1).flatten(0, 1)
    equal = (before_question[:, None] == before_span) & (before_span != PAD)  # [questions, positions, reach]
    matched = equal.flip(-1).cummin(dim=-1).values.sum(dim=-1)

    _, answer_of, counts = batch.spans.words.unique(return_inverse=True, return_counts=True)
    length = batch.spans.last - batch.spans.first
    order = (length - counts[answer_of] * batch.sources.size(1)).argsort(stable=True).argsort()
    return matched[:, batch.spans.first] - order / len(order)


def top_percent(
    score: Callable, batches: Sequence[CogBatch], vocabulary_size: int, rank: Callable = phrase_ranks
) -> dict[int, float]:
    """For k = 1 and 10, how often the true phrase is in the top k. Questions whose answer is a token are left out."""
    found = []
    for batch in batches:
        if (copied := batch.targets >= vocabulary_size).any():
            targets = batch.targets[copied] - vocabulary_size
            found.append(rank(score(batch._replace(asked=batch.asked[copied])), batch.spans.words, targets))
    ranks = torch.cat(found) if found else torch.tensor([torch.inf])
    return {k: 100 * (ranks <= k).float().mean().item() for k in (1, 10)}

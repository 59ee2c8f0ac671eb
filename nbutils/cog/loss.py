"""L = L_p + L_t."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nbutils.cog.data import CogBatch
from nbutils.cog.model import CoG, span_scores
from nbutils.cog.tokenizer import PAD


def candidate_scores(model: CoG, queries: Tensor, batch: CogBatch) -> Tensor:
    """Every token, and then every span of the batch's sources.

    [questions, d_model] -> [questions, candidates]
    """
    starts, ends = model.phrase(batch.sources)
    spans = span_scores(queries, starts, ends, batch.spans.first, batch.spans.last)
    return torch.cat([model.prefix.token_scores(queries), spans], dim=1)


def info_nce(scores: Tensor, targets: Tensor, words: Tensor) -> Tensor:
    """Cross-entropy over the candidates.

    One with the target's own `words` is no wrong answer, so it is left out.
    """
    twins = words == words[targets, None]  # [questions, candidates]
    twins[torch.arange(len(targets)), targets] = False  # the target itself stays
    return F.cross_entropy(scores.masked_fill(twins, -torch.inf), targets)


def cog_losses(model: CoG, batch: CogBatch) -> tuple[Tensor, Tensor]:
    """L_p, for choosing the next phrase among spans and tokens, and L_t, for the next
    token alone."""
    queries = model.prefix(batch.text[:, :-1])  # [batch, length, d_model]
    queries = queries.flatten(0, 1)
    token_scores = model.prefix.token_scores(queries)
    next_tokens = batch.text[:, 1:].flatten()
    token_loss = F.cross_entropy(token_scores, next_tokens, ignore_index=PAD)
    if not len(batch.asked):  # a token-by-token model is asked for no phrases
        return torch.zeros_like(token_loss), token_loss
    # A token's wording is its id, and a span's is a hash of its tokens.
    token_ids = torch.arange(token_scores.size(1), device=queries.device)
    words = torch.cat([token_ids, batch.spans.words])
    scores = candidate_scores(model, queries[batch.asked], batch)
    return info_nce(scores, batch.targets, words), token_loss

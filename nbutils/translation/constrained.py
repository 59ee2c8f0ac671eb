"""A second try at a sentence whose translation left out a mark: a beam search that must write every one."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from nbutils.text import EOS, SOS
from nbutils.translation.decoding import CachedDecoder, length_limits
from nbutils.translation.model import Seq2Seq

_BEAM = 10
_BONUS = 6.0  # nats for writing a mark, which keep that hypothesis in the beam while it is still unlikely


@torch.inference_mode()
def search_with_marks(model: Seq2Seq, source: Tensor, marks: Sequence[Sequence[int]]) -> list[int] | None:
    """The likeliest translation found that has each mark once, or None. `marks` has the ids that spell each."""
    decoder, hypotheses, scores = CachedDecoder(model, source), [[SOS]], torch.zeros(1)
    finished: list[tuple[float, list[int]]] = []
    for length in range(1, int(length_limits(model, source))):
        log_p = decoder.step(source.new_tensor([ids[-1] for ids in hypotheses])).log_softmax(dim=-1).cpu()
        totals = scores[:, None] + log_p
        for row, ids in enumerate(hypotheses):
            written = [not set(mark).isdisjoint(ids) for mark in marks]
            if all(written):
                finished.append(((float(totals[row, EOS]) - _BONUS * len(marks)) / length, ids[1:]))
            for mark, done in zip(marks, written, strict=True):
                totals[row, list(mark)] += -math.inf if done else _BONUS
        ended = int(totals[0].argmax()) == EOS  # the best hypothesis, so going on could only add to a whole sentence
        if ended and finished:
            break
        totals[:, EOS] = -math.inf
        scores, best = totals.flatten().topk(min(_BEAM, totals.numel()))
        rows, tokens = best // totals.size(1), best % totals.size(1)
        hypotheses = [[*hypotheses[row], token] for row, token in zip(rows.tolist(), tokens.tolist(), strict=True)]
        decoder.keep(rows.to(source.device))
    return max(finished)[1] if finished else None

"""Filling in blanks."""

import torch

from nbutils.bert.data import join_segments
from nbutils.bert.model import Bert
from nbutils.bert.wordpiece import WordPiece
from nbutils.errors import CourseError


@torch.no_grad()
def fill_blanks(
    model: Bert, tokenizer: WordPiece, text: str, top: int = 5
) -> list[dict[str, float]]:
    """For each [MASK] in `text`, the likeliest tokens and their probabilities."""
    if "[MASK]" not in text:
        raise CourseError(
            "Write [MASK], in capitals, where the model should fill in a token."
        )
    device = next(model.eval().parameters()).device
    tokens, segments = join_segments([[tokenizer.encode(text)]], tokenizer)
    tokens, segments = tokens.to(device), segments.to(device)
    states = model(tokens, segments)[tokens == tokenizer.mask]  # [blanks, d_model]
    probabilities = model.word_logits(states).softmax(dim=-1)  # [blanks, vocabulary]
    highest, ids = probabilities.topk(min(top, len(tokenizer)))
    return [
        dict(zip(tokenizer.names(row), values, strict=True))
        for row, values in zip(ids.tolist(), highest.tolist(), strict=True)
    ]

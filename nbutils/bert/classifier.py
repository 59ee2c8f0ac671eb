"""A BERT under a new head, which gives a whole text one label."""

from collections.abc import Callable
from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.bert.model import Bert
from nbutils.errors import CourseError
from nbutils.text import PAD

_KEPT_NUMBERS = 250_000_000  # 1 GB of the frozen layers' results


class Classifier(nn.Module):
    """A copy of a BERT, under one new layer: [batch, length] -> [batch, classes]."""

    def __init__(self, bert: Bert, classes: int) -> None:
        super().__init__()
        self.bert = deepcopy(bert)  # so that training leaves the original as it was
        self.head = nn.Linear(bert.settings.width, classes)

    def features(self, tokens: Tensor) -> Tensor:
        """One vector for each text: [batch, d_model]."""
        segments = torch.zeros_like(tokens)  # a single text is all segment A
        states = self.bert(tokens, segments)  # [batch, length, d_model]
        real = (tokens != PAD)[:, :, None]  # [batch, length, 1]
        total = (states * real).sum(dim=1)  # padding has vectors too: leave them out
        return total / real.sum(dim=1)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.head(self.features(tokens))  # logits, with no softmax


def fit_probe(features: Tensor, labels: Tensor, classes: int) -> nn.Linear:
    """Logistic regression on `features`, [texts, d], with a penalty on its weights."""
    features, labels, device = features.cpu(), labels.cpu(), features.device
    # Centred, and of length 1 on the whole: one penalty then suits any features.
    mean = features.mean(dim=0)
    size = (features - mean).square().sum(dim=1).mean().sqrt().clamp(min=1e-6)
    x = (features - mean) / size
    head = nn.Linear(features.size(1), classes)
    for weights in head.parameters():
        nn.init.zeros_(weights)
    optimizer = torch.optim.LBFGS(
        head.parameters(), max_iter=60, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimizer.zero_grad()
        total = F.cross_entropy(head(x), labels, reduction="sum")
        total = total + 0.025 * head.weight.square().sum()
        total.backward()
        return total.detach()

    optimizer.step(loss)
    with torch.no_grad():  # so that the head takes the features as they were given
        head.weight.div_(size)
        head.bias.sub_(head.weight @ mean)
    return head.to(device)


class _Frozen(nn.Module):
    """Stands where a BERT's embedding does. Its copies share one function."""

    def __init__(self, read: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.read = read

    def forward(self, tokens: Tensor, segments: Tensor) -> Tensor:
        return self.read(tokens, segments)


def tuned_part(bert: Bert, layers: int | str, remember: bool = True) -> Bert:
    """A BERT with `bert`'s vectors, whose only weights are those of its top `layers`.

    The layers below are frozen, and with `remember` they read each text only once,
    while memory allows. "all" freezes nothing. The pre-training heads are gone.
    """
    if isinstance(layers, str):
        return _assembled(bert, bert.embedding, bert.layers, bert.norm)
    if (cut := len(bert.layers) - layers) < 0:
        raise CourseError(f"This BERT has only {len(bert.layers)} layers to tune.")
    lower = _assembled(bert, bert.embedding, bert.layers[:cut], nn.Identity()).eval()
    kept: dict[tuple[int, ...], Tensor] = {}
    room = _KEPT_NUMBERS * remember

    @torch.no_grad()
    def read(tokens: Tensor, segments: Tensor) -> Tensor:
        nonlocal room
        rows = zip(tokens.tolist(), segments.tolist(), strict=True)
        # A text's key is its tokens less the padding, negated in segment B.
        keys = [
            tuple(-n if b else n for n, b in zip(*row, strict=True) if n != PAD)
            for row in rows
        ]
        if all(key in kept for key in keys):
            length = tokens.size(1)
            return torch.stack(
                [F.pad(kept[key], (0, 0, 0, length - len(key))) for key in keys]
            )
        states = lower(tokens, segments)
        if room >= states.numel():
            room -= states.numel()
            kept.update({k: s[: len(k)] for k, s in zip(keys, states, strict=True)})
        return states

    return _assembled(bert, _Frozen(read), bert.layers[cut:], bert.norm)


def _assembled(
    bert: Bert, embedding: nn.Module, layers: nn.Module, norm: nn.Module
) -> Bert:
    with torch.device("meta"):
        part = type(bert)(1, bert.settings.but(encoder_layers=0))
    del part.pooler, part.word_head, part.sentence_head
    for name, module in {
        "embedding": embedding,
        "layers": layers,
        "norm": norm,
    }.items():
        setattr(part, name, module)
    return part

"""Whether a model is the course's own, unchanged. A shortcut that is right for that one may be wrong for any other."""

from contextlib import suppress
from functools import lru_cache
from inspect import isfunction
from typing import Any

import torch
from torch import Tensor, nn

from nbutils.swapping import originals, stand_ins
from nbutils.text import EOS, PAD, SOS
from nbutils.training.tensor_files import copy_weights, load_weights
from nbutils.transformer import TransformerSettings, attention, layers, masks, positions, stacks
from nbutils.translation import model as network
from nbutils.translation.model import Seq2Seq

_CLASSES = (
    *(attention.MultiHeadAttention, positions.Embedding, stacks.Encoder, stacks.Decoder),
    *(layers.FeedForward, layers.Residual, layers.EncoderLayer, layers.DecoderLayer),
    *(nn.Linear, nn.Embedding, nn.LayerNorm, nn.Dropout, nn.ReLU, nn.GELU, nn.Identity, nn.ModuleList),
)
_FORWARDS: dict[type, Any] = {
    kind: kind.forward for kind in _CLASSES
}  # as they were, should someone replace one in its class
_METHODS = {name: getattr(Seq2Seq, name) for name in ("forward", "encode", "decode")}
_FUNCTIONS = [(m, name, f) for m in (attention, masks, network) for name, f in vars(m).items() if isfunction(f)]
_ROUNDING = 0.05  # in a logit, from another device or another order of sums


def _keeps(module: nn.Module, name: str, method: Any) -> bool:
    hooked = module._forward_hooks or module._forward_pre_hooks
    return not hooked and getattr(getattr(module, name, None), "__func__", None) is method


@lru_cache(8)
def _built_from(pieces: tuple[Any, ...], settings: Any) -> set[type]:
    """The classes in a model that is made of a learner's pieces. They have passed as equal to the package's."""
    with torch.random.fork_rng(devices=[]):
        return {type(part) for part in network.Seq2Seq(EOS + 1, EOS + 1, settings).modules()}


def _stock(model: nn.Module, part: nn.Module, name: str, method: Any) -> bool:
    if (pieces := stand_ins()) and isinstance(settings := getattr(model, "settings", None), TransformerSettings):
        method = getattr(type(part), name, method) if type(part) in _built_from(pieces, settings) else method
    return _keeps(part, name, method)


@originals()
def is_patched() -> bool:
    """Whether one of the stock methods or functions has itself been replaced, in this process."""
    methods = [(Seq2Seq, *each) for each in _METHODS.items()] + [(kind, "forward", f) for kind, f in _FORWARDS.items()]
    return any(getattr(owner, name) is not function for owner, name, function in [*methods, *_FUNCTIONS])


def own_classes(model: nn.Module) -> list[str]:
    """By name, so that a lesson's copies of the stock classes are not among them."""
    return sorted({type(part).__name__ for part in model.modules()} - {kind.__name__ for kind in (*_CLASSES, Seq2Seq)})


def is_stock(model: nn.Module) -> bool:
    """No block of another class, no replaced method and no hook. It errs towards False."""
    parts = (part for part in model.modules() if part is not model)
    return (
        all(_stock(model, model, name, method) for name, method in _METHODS.items())
        and all(_stock(model, part, "forward", _FORWARDS.get(type(part), NotImplemented)) for part in parts)
        and not is_patched()
    )


class Uncached:
    """`CachedDecoder`'s two methods, for any model: it runs the model itself on all that has been written."""

    def __init__(self, model: Seq2Seq, source: Tensor) -> None:
        self.model, self.source, self.written = model, source, source[:, :0]
        self.memory = model.encode(source) if _stock(model, model, "forward", _METHODS["forward"]) else None

    @classmethod
    def unless_stock(cls, model: Seq2Seq, source: Tensor) -> "Uncached | None":
        return None if is_stock(model) else cls(model, source)

    def step(self, tokens: Tensor) -> Tensor:
        self.written = torch.cat([self.written, tokens[:, None]], dim=1)
        if self.memory is None:
            return self.model(self.source, self.written)[:, -1]
        return self.model.decode(self.written, self.memory, self.source)[:, -1]

    def keep(self, rows: Tensor) -> None:
        self.source, self.written = self.source[rows], self.written[rows]
        self.memory = None if self.memory is None else self.memory[rows]


@torch.no_grad()
def probe(model: nn.Module, sizes: tuple[int, int], length: int) -> Tensor:
    """The logits of two fixed pairs: one as long as the model allows, and one short and padded."""
    modes = {part: part.training for part in model.modules()}
    pair = [EOS + 1 + (torch.arange(2 * length).view(2, length) * 7919) % max(1, size - EOS - 1) for size in sizes]
    for side, size in zip(pair, sizes, strict=True):
        side.clamp_(max=size - 1)
        side[:, 0], side[1, 7:] = SOS, PAD
    try:
        logits = model.eval()(*(side.to(next(model.parameters()).device) for side in pair)).float().cpu()
    finally:
        for part, training in modes.items():
            part.training = training
    return logits[pair[1] != PAD]


def builder_record(model: Seq2Seq, sizes: tuple[int, int]) -> dict[str, Any] | None:
    """None if the stock classes give the same logits from its weights. Otherwise, how to recognise it."""
    record: dict[str, Any] = {"classes": own_classes(model)}
    weights, length = copy_weights(model), model.settings.max_length
    with torch.random.fork_rng(devices=[]):  # saving must not change the run's dropout
        with suppress(Exception):  # whatever a learner's model raises here, its weights must still be saved
            with originals():
                load_weights(stock := Seq2Seq(*sizes, model.settings).to(next(model.parameters()).device), weights)
                theirs = probe(stock, sizes, length)
            ours = probe(model, sizes, length)
            if not is_patched() and torch.allclose(ours, theirs, atol=1e-3, equal_nan=True):
                return None
        with suppress(Exception):
            load_weights(model, copy_weights(model, torch.float16))  # as they will be read back
            record["logits"] = _summary(probe(model, sizes, length)).tolist()
    load_weights(model, weights)
    return record


def _summary(logits: Tensor) -> Tensor:
    return logits[:, EOS : EOS + 2].flatten().nan_to_num().round(decimals=3)


def gives_recorded_logits(model: Seq2Seq, sizes: tuple[int, int], record: dict[str, Any]) -> bool:
    if "logits" not in record:
        return own_classes(model) == record["classes"]
    found = _summary(probe(model, sizes, model.settings.max_length))
    return torch.allclose(found, torch.tensor(record["logits"]), atol=_ROUNDING)

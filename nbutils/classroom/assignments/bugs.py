"""Small translators, each trained with one planted bug, and the evidence that a student gets of them."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from nbutils.corpora import Pair
from nbutils.lab import Lab, Trial
from nbutils.lab.trials import whole
from nbutils.text import PAD, Batch, make_batches, pad
from nbutils.transformer import MultiHeadAttention, join_heads, split_heads
from nbutils.transformer.layers import Residual
from nbutils.translation import Seq2Seq, Translator, corpus_loss, greedy_cached, recipe_for, score, train_translator
from nbutils.translation.inspection import record_attention
from nbutils.translation.loss import translation_loss

HEALTHY = "healthy"
BUGS = (
    *("no causal mask", "causal mask hides the diagonal", "padding attended", "softmax on the wrong axis"),
    *("no positions", "no residual", "unshifted target", "pairs out of step"),
)
TRIAL = Trial(**vars(recipe_for("quick"))).but(
    steps=160, evaluations=8, batch_size=32, heads=2, start="xavier", tie_output=False, smoothing=0.0
)
# The first is drawn. It repeats a character, whose two rows only the positions can tell apart.
PROBES = (
    Pair("她每天在学校学法语。", "She studies French at school every day."),
    Pair("汤姆去年在车站买了五本书。", "Tom bought five books at the station last year."),
)


@dataclass(frozen=True)
class Evidence:
    steps: list[int]
    curves: dict[str, list[float]]  # "training" and "validation"
    scores: dict[str, float]  # "bleu"; "loss", also with each source "reversed" or with "another" pair's; "kept"
    written: list[list[str]]  # the tokens, for each of the probes
    tokens: tuple[list[str], list[str]]  # of the first probe's source and target, with padding
    maps: dict[str, Tensor]  # by kind of attention, the mean of the heads: [query, key]


def _softmax_over_queries(
    block: MultiHeadAttention, query: Tensor, key: Tensor, value: Tensor, mask: Tensor
) -> tuple[Tensor, Tensor]:
    q, k, v = (split_heads(x, block.heads) for x in (block.query(query), block.key(key), block.value(value)))
    weights = (q @ k.mT / q.size(-1) ** 0.5).masked_fill(~mask, torch.finfo(q.dtype).min).softmax(dim=-2)
    return block.output(join_heads(weights @ v)), weights


def _change_mask(block: nn.Module, change: Callable[[Tensor], Tensor]) -> None:
    block.register_forward_pre_hook(lambda _, inputs: (*inputs[:3], change(inputs[3])))


def plant(bug: str, model: Seq2Seq) -> None:
    """The bugs of the model. `examine` has those of the loss and the data."""
    for name, part in model.named_modules():
        changed: Any = part
        causal = name.startswith("decoder") and name.endswith("self_attention")
        if bug == "no causal mask" and causal:
            _change_mask(part, lambda mask: mask[..., -1:, :])  # the last query's row hides only the padding
        elif bug == "causal mask hides the diagonal" and causal:
            _change_mask(part, lambda mask: mask.tril(-1))
        elif bug == "padding attended" and isinstance(part, MultiHeadAttention) and not causal:
            _change_mask(part, torch.ones_like)
        elif bug == "softmax on the wrong axis" and isinstance(part, MultiHeadAttention):
            changed.forward = partial(_softmax_over_queries, part)
        elif bug == "no positions" and name.endswith("embedding"):
            changed.positions.zero_()
        elif bug == "no residual" and isinstance(part, Residual):
            changed.forward = lambda x, sublayer, norm=part.norm: sublayer(norm(x))


def _unshifted(model: nn.Module, batch: Batch, smoothing: float = 0.0) -> Tensor:
    read = batch.target[:, :-1]
    return nn.functional.cross_entropy(model(batch.source, read).mT, read, ignore_index=PAD)


def examine(lab: Lab, bug: str, seed: int) -> Evidence:
    """Train with the bug. The losses are those that its own program would print."""
    translator, examples = lab.prepare(TRIAL, seed)
    plant(bug, translator.model)
    if bug == "pairs out of step":  # as when one of two files has lost its first line
        examples = [(source, target) for (source, _), (_, target) in zip(examples, examples[1:], strict=False)]
    loss = _unshifted if bug == "unshifted target" else translation_loss

    @torch.no_grad()
    def measure(model: nn.Module, batches: list[Batch]) -> float:
        return _unshifted(model, batches[0]).item() if loss is _unshifted else corpus_loss(model, batches)

    dev = translator.examples(lab.corpus.dev)
    changed = {
        "loss": dev,
        "reversed": [([source[0], *source[-2:0:-1], source[-1]], target) for source, target in dev],
        "another": [(dev[place - 1][0], target) for place, (_, target) in enumerate(dev)],
    }
    batches = {name: make_batches(pairs, len(dev)) for name, pairs in changed.items()}  # one each
    parts: dict[str, Any] = {"loss_function": loss, "evaluate": lambda model, _: measure(model, batches["loss"])}
    history = whole(train_translator(translator, lab.corpus, TRIAL, seed=seed, examples=examples, **parts))
    training = torch.tensor(history.losses).view(len(history.dev_steps), -1).mean(dim=1).tolist()
    sources, references = translator.sides(lab.corpus.dev)
    scores = {name: measure(translator.model, each) for name, each in batches.items()}
    scores["bleu"] = score(translator.translate(sources, beam=1), references).bleu
    scores["kept"] = _kept(translator.model, batches["loss"][0].source)
    curves = {"training": training, "validation": history.dev_losses}
    return Evidence(history.dev_steps, curves, scores, *_probed(translator))


@torch.no_grad()
def _kept(model: Seq2Seq, source: Tensor) -> float:
    """The mean cosine between a token's vector on entering the encoder's layer and on leaving the encoder."""
    return (
        torch.cosine_similarity(model.encoder.embedding(source), model.encode(source), -1)[source != PAD].mean().item()
    )


def _probed(translator: Translator) -> tuple[list[list[str]], tuple[list[str], list[str]], dict[str, Tensor]]:
    examples, words = translator.examples(PROBES), translator.target.vocabulary
    written = [words.decode(ids) for ids in translator.run(greedy_cached, [source for source, _ in examples])]
    source, target = pad([examples[0][0] + [PAD, PAD]]), pad([examples[0][1][:-1]])
    maps = {kind: weights[0, 0].mean(0) for kind, weights in record_attention(translator.model, source, target).items()}
    return written, (translator.source.vocabulary.decode(source[0]), words.decode(target[0])), maps


def draw_bugs(chooser: random.Random) -> dict[str, str]:
    """By the model's letter: four bugs, and one more healthy model, so that a difference alone proves nothing."""
    return dict(zip("ABCDE", chooser.sample([*chooser.sample(BUGS, 4), HEALTHY], 5), strict=True))

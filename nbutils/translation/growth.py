"""Going on from a trained translator: its vocabulary grows, and its weights are carried over."""

from collections.abc import Iterable
from dataclasses import replace

import torch

from nbutils.errors import CourseError
from nbutils.text import EOS, UNK, Tokenizer, Vocabulary
from nbutils.text.normalise import learn_casing
from nbutils.text.vocabulary import build_vocabulary
from nbutils.training.tensor_files import copy_weights
from nbutils.translation.model import Seq2Seq

_SHAPE = "width heads feed_forward encoder_layers decoder_layers norm activation positions tie_output".split()  # noqa: SIM905


def grown(tokenizer: Tokenizer, sentences: Iterable[str], min_count: int) -> Tokenizer:
    """With the tokens that it would read as <unk> after its own, so that every id keeps its meaning."""
    seen = build_vocabulary(map(tokenizer.split, sentences := list(sentences)), min_count).tokens
    tokens = Vocabulary(tokenizer.vocabulary.tokens + seen)
    # A word that is one token already is a common one, whatever the new headings make of it.
    casing = {word: form for word, form in learn_casing(sentences).items() if f"▁{word}" not in tokens.ids}
    return replace(tokenizer, vocabulary=tokens, casing=casing | tokenizer.casing)


@torch.no_grad()
def inherit(model: Seq2Seq, parent: Seq2Seq) -> None:
    """Copy the parent's weights. A new token starts near <unk>, which is how the parent read it."""
    for name in _SHAPE:
        if (was := getattr(parent.settings, name)) != getattr(model.settings, name):
            raise CourseError(f"A model that goes on from another keeps its {name}, which is {was}.")
    weights, places = copy_weights(parent), dict(model.named_parameters()) | dict(model.named_buffers())
    grows = [model.encoder.embedding.tokens.weight, model.decoder.embedding.tokens.weight, *model.output.parameters()]
    if absent := weights.keys() - places.keys():
        raise CourseError(f"The parent's weights do not fit this model, which has no {min(absent)}.")
    for name, old in weights.items():
        place, old = places[name], old.to(places[name].device)
        if any(place is table for table in grows) and place.shape[1:] == old.shape[1:]:
            place[len(old) :] = old[UNK] + 0.3 * old[EOS:].std() * torch.randn_like(place[len(old) :])
            place[: len(old)] = old
        elif place.shape == old.shape:
            place.copy_(old)
        else:
            raise CourseError(f"The parent's weights do not fit a model with these settings: they differ at {name}.")

"""Everything that decides how CoG is trained, for each profile."""

from dataclasses import dataclass, replace
from typing import Self

from nbutils.cog.settings import CogSettings
from nbutils.profiles import PROFILES, check_profile
from nbutils.training import TrainingSettings
from nbutils.training.settings import PassLimitedRecipe
from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(PassLimitedRecipe):
    model: CogSettings
    vocabulary_size: int
    chunk: int  # tokens
    batch_size: int  # texts, each as long as the context
    sources: int  # chunks in a batch
    max_passes: int = 10

    def tokens_only(self) -> Self:
        """The rival: the same prefix encoder, text and steps, with L_t alone."""
        return replace(self, model=replace(self.model, phrase=None), sources=0)


def _encoders(size: TransformerSettings, layers: tuple[int, int], context: int, chunk: int) -> CogSettings:
    return CogSettings(
        prefix=replace(size, encoder_layers=layers[0], max_length=context),
        phrase=replace(size, encoder_layers=layers[1], max_length=chunk),
    )


_SMALL = TransformerSettings(
    width=128, heads=4, feed_forward=384, norm="pre", embedding_dropout=0.0, dropout=0.0, inner_dropout=0.0
)
_LAPTOP = Recipe(
    model=_encoders(_SMALL, layers=(3, 1), context=160, chunk=32),
    training=TrainingSettings(
        steps=800, optimizer="muon", learning_rate=1e-2, weight_decay=0.1, warmup=0.04, cooldown=0.7
    ),
    vocabulary_size=4096,
    chunk=32,
    batch_size=8,
    sources=128,
)
_QUICK = replace(
    _LAPTOP,
    model=_encoders(replace(_SMALL, width=48, feed_forward=96), layers=(1, 1), context=64, chunk=32),
    training=replace(_LAPTOP.training, steps=100, evaluations=4),
    vocabulary_size=1000,
    sources=48,
)
_SHIPPED = replace(_LAPTOP, training=replace(_LAPTOP.training, steps=4000, learning_rate=6e-3, evaluations=20))

_BASE = TransformerSettings(width=768, heads=12, feed_forward=3072, norm="pre", activation="gelu")
_PAPER = Recipe(
    model=replace(
        _encoders(_BASE, (12, 12), context=512, chunk=160), longest=16, released=("gpt2", "bert-base-uncased")
    ),
    training=TrainingSettings(steps=400_000, learning_rate=5e-5, warmup=0.01, cooldown=0.99, mixed_precision=True),
    vocabulary_size=50_259,
    chunk=160,  # about 128 words
    batch_size=2,
    sources=32,  # BERT's activations for 128 chunks would fill most GPUs
)


def recipe_for(profile: str) -> Recipe:
    """`paper` starts from GPT-2 and BERT. `shipped` made the shipped checkpoints."""
    recipes = {"quick": _QUICK, "laptop": _LAPTOP, "paper": _PAPER, "shipped": _SHIPPED}
    return recipes[check_profile(profile, (*PROFILES, "shipped"))]

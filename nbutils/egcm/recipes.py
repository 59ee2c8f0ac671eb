"""Everything that decides how a corrector is trained, for each profile."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from nbutils.egcm.settings import EgcmSettings
from nbutils.profiles import PROFILES, check_profile
from nbutils.training import TrainingSettings
from nbutils.training.settings import PassLimitedRecipe


@dataclass(frozen=True, kw_only=True)
class Recipe(PassLimitedRecipe):
    model: EgcmSettings
    real: int | None  # how many of the corpus's training sentences, from the end; None is all
    made: int  # sentences with made errors
    dev: int | None
    batch_tokens: int = 1024
    masks: Literal["guided", "random"] = "guided"
    gamma: float = 2.0

    def with_model(self, **changes: Any) -> Self:
        return replace(self, model=replace(self.model, **changes))


_SHIPPED = Recipe(
    model=EgcmSettings(
        width=128,
        heads=4,
        feed_forward=256,
        encoder_layers=1,
        decoder_layers=1,
        norm="pre",
        embedding_dropout=0.1,
        dropout=0.1,
        inner_dropout=0.0,
    ),
    training=TrainingSettings(
        steps=1000, optimizer="muon", learning_rate=1e-3, weight_decay=0.1, warmup=0.04, cooldown=0.7, evaluations=5
    ),
    real=None,
    made=2048,
    dev=None,
    max_passes=4,
)
_LAPTOP = replace(_SHIPPED, real=512, made=128, dev=256)
_QUICK = replace(
    _LAPTOP.with_model(width=32, feed_forward=64),
    training=replace(_LAPTOP.training, steps=30, learning_rate=1e-2, evaluations=2),
    batch_tokens=256,
    dev=64,
)
_PAPER = Recipe(
    model=EgcmSettings(
        width=512,
        feed_forward=2048,
        encoder_layers=6,
        decoder_layers=6,
        dropout=0.3,
        tune_bert=True,
        k=3,
        detector_hint=False,
        likeness_hint=False,
    ),
    training=TrainingSettings(
        steps=100_000, learning_rate=5e-5, weight_decay=0.01, warmup=0.1, cooldown=0.9, mixed_precision=True
    ),
    real=None,
    made=0,
    dev=None,
    batch_tokens=2048,
    masks="random",
    max_passes=15,
)


def ablation_recipes() -> dict[str, Recipe]:
    """The variants of the stored experiment: the shipped recipe, cut short and on a third of its sentences."""
    whole = replace(_SHIPPED, real=2048, made=768, training=replace(_SHIPPED.training, steps=300, evaluations=1))
    no_hints = whole.with_model(detector_hint=False, likeness_hint=False)
    return {
        "whole": whole,
        "no GAM": whole.with_model(focus=False),
        "no confusion loss": replace(whole, gamma=0.0),
        "minus sign": replace(whole, gamma=-2.0),
        "random masks": replace(whole, masks="random"),
        "no likeness hint": whole.with_model(likeness_hint=False),
        "no detector hint": whole.with_model(detector_hint=False),
        "neither hint": no_hints,
        "suspects hidden": no_hints,  # and trained on `hide_suspects`' readings
    }


def recipe_for(profile: str) -> Recipe:
    """`paper` trains Encoder_s too, and has no hints. `shipped` made the shipped checkpoint."""
    recipes = {"quick": _QUICK, "laptop": _LAPTOP, "paper": _PAPER, "shipped": _SHIPPED}
    return recipes[check_profile(profile, (*PROFILES, "shipped"))]

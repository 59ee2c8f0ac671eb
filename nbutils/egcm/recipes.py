"""Everything that decides how a corrector is trained, for each profile."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from nbutils.egcm.model import EgcmSettings
from nbutils.profiles import for_profile
from nbutils.settings import Count, Whole
from nbutils.training import PassLimitedRecipe, TrainingSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(PassLimitedRecipe):
    UNUSED = ("tie_output", "max_length")
    model: EgcmSettings
    real: Whole | None  # how many of the corpus's training sentences, from the end; None is all
    made: Whole  # sentences with synthetic errors
    dev: Count | None
    batch_tokens: Count = 1024
    masks: Literal["guided", "random"] = "guided"
    gamma: Annotated[float, Field(allow_inf_nan=False)] = 2.0

    def with_model(self, **changes: Any) -> Self:
        return self.but(model=self.model.but(**changes))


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
_LAPTOP = _SHIPPED.but(real=512, made=128, dev=256)
_QUICK = _LAPTOP.but(width=32, feed_forward=64, steps=30, learning_rate=1e-2, evaluations=2, batch_tokens=256, dev=64)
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
    whole = _SHIPPED.but(real=2048, made=768, steps=300, evaluations=1)
    plain_head = whole.but(detector_hint=False, likeness_hint=False)
    return {
        "whole": whole,
        "no GAM": whole.but(focus=False),
        "no confusion loss": whole.but(gamma=0.0),
        "minus sign": whole.but(gamma=-2.0),
        "random masks": whole.but(masks="random"),
        "no likeness hint": whole.but(likeness_hint=False),
        "no detector hint": whole.but(detector_hint=False),
        "neither hint": plain_head,
        "suspects hidden": plain_head,  # and trained on `hide_suspects`' readings
    }


def recipe_for(profile: str) -> Recipe:
    """`paper` trains Encoder_s too, and has neither addition to the head. `shipped` made the shipped checkpoint."""
    return for_profile(profile, quick=_QUICK, laptop=_LAPTOP, paper=_PAPER, shipped=_SHIPPED)

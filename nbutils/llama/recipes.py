"""Everything that decides how a small model is made, for each profile and each stage of the trial."""

from dataclasses import dataclass

from nbutils.errors import CourseError
from nbutils.llama.model import LlamaSettings
from nbutils.llama.stages import STAGES
from nbutils.profiles import for_profile
from nbutils.settings import Count
from nbutils.training import BaseRecipe, TrainingSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(BaseRecipe):
    model: LlamaSettings
    batch_size: Count
    context: Count
    stage: str | None = None  # None is `Llama` itself

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stage not in (None, *STAGES):
            raise CourseError(f"There is no stage {self.stage!r}: choose from {', '.join(STAGES)}.")


_LAPTOP = Recipe(
    model=LlamaSettings(width=96, heads=4, kv_heads=2, feed_forward=288, layers=2),
    training=TrainingSettings(
        steps=320, optimizer="muon", learning_rate=0.01, weight_decay=0.1, warmup=0.04, cooldown=0.7
    ),
    batch_size=16,
    context=64,
)
_QUICK = _LAPTOP.but(width=48, feed_forward=96, steps=80, context=32)


def recipe_for(profile: str) -> Recipe:
    return for_profile(
        profile, quick=_QUICK, laptop=_LAPTOP, paper=_LAPTOP.but(width=192, feed_forward=576, layers=4, steps=2000)
    )


def stage_recipes() -> dict[str, Recipe]:
    """The variants of the stored experiment."""
    return {stage: _LAPTOP.but(stage=stage) for stage in STAGES}

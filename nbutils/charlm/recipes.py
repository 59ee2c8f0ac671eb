"""Everything that decides how a character model is made, for each profile."""

from dataclasses import dataclass

from nbutils.charlm.loss import Auxiliary
from nbutils.errors import CourseError
from nbutils.profiles import for_profile
from nbutils.settings import Count
from nbutils.training import PassLimitedRecipe, TrainingSettings
from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(PassLimitedRecipe):
    UNUSED = ("decoder_layers", "tie_output", "embedding_dropout")
    model: TransformerSettings  # `encoder_layers` is the depth, and `max_length` the context
    batch_size: Count
    auxiliary: Auxiliary = Auxiliary()
    max_passes: Count = 30
    quiet_start: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model.positions != "learned":
            raise CourseError(f"A character model's positions cannot be {self.model.positions!r}: choose 'learned'.")
        if not self.model.encoder_layers:
            raise CourseError("A character model's encoder_layers cannot be 0: its layers make its predictions.")


_NO_DROPOUT = TransformerSettings(embedding_dropout=0.0, dropout=0.0, inner_dropout=0.0)

_T12 = Recipe(
    model=_NO_DROPOUT.but(width=512, heads=2, feed_forward=2048, encoder_layers=12, max_length=512, inner_dropout=0.2),
    training=TrainingSettings(
        steps=8_000_000, optimizer="momentum", learning_rate=0.003, evaluations=200, mixed_precision=True
    ),
    batch_size=16,
    max_passes=700,  # about as many as 8 million steps make over text8
)
_T64 = _T12.but(encoder_layers=64, inner_dropout=0.55, steps=4_000_000)

_LAPTOP = Recipe(
    model=_NO_DROPOUT.but(width=128, heads=4, feed_forward=384, encoder_layers=4, max_length=64, norm="pre"),
    training=TrainingSettings(
        steps=1400, optimizer="muon", learning_rate=1e-2, weight_decay=0.1, warmup=0.04, cooldown=0.7, evaluations=5
    ),
    batch_size=24,
    quiet_start=True,
)
_QUICK = _LAPTOP.but(width=48, heads=2, feed_forward=96, encoder_layers=2, max_length=32, steps=150, evaluations=2)
_SHIPPED = _LAPTOP.but(max_length=256, steps=4000, evaluations=10, batch_size=8)

# Two deep, narrow stacks for the ablation. The first is the paper's kind, and the second the course's.
_DEEP = _NO_DROPOUT.but(width=64, heads=2, feed_forward=128, encoder_layers=12, max_length=32)
DEEP_STACKS = {
    "post-norm, Adam": Recipe(
        model=_DEEP,
        training=TrainingSettings(steps=500, learning_rate=2e-3, warmup=0.04, cooldown=0.7, evaluations=1),
        batch_size=24,
    ),
    "pre-norm, Muon": _LAPTOP.but(model=_DEEP, norm="pre", steps=500, evaluations=1),
}
ABLATIONS = {
    "everything on": Auxiliary(),
    "no multiple positions": Auxiliary(positions=False),
    "no intermediate layers": Auxiliary(layers=False),
    "no multiple targets": Auxiliary(targets=False),
}


def ablation_recipes() -> dict[str, Recipe]:
    """The variants of the stored experiment."""
    return {
        f"{stack}: {name}": recipe.but(auxiliary=auxiliary)
        for stack, recipe in DEEP_STACKS.items()
        for name, auxiliary in ABLATIONS.items()
    }


def recipe_for(profile: str, layers: int | None = None) -> Recipe:
    """`paper` is T12, or T64 with 64 layers. `shipped` made the shipped checkpoint."""
    recipe = for_profile(profile, quick=_QUICK, laptop=_LAPTOP, paper=_T64 if layers == 64 else _T12, shipped=_SHIPPED)
    return recipe.but(encoder_layers=layers or recipe.model.encoder_layers)

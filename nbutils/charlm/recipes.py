"""Everything that decides how a character model is made, for each profile."""

from dataclasses import dataclass, replace

from nbutils.charlm.loss import Auxiliary
from nbutils.profiles import PROFILES, check_profile
from nbutils.training import TrainingSettings
from nbutils.training.settings import PassLimitedRecipe
from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(PassLimitedRecipe):
    model: TransformerSettings  # `encoder_layers` is the depth, and `max_length` the context
    batch_size: int
    auxiliary: Auxiliary = Auxiliary()
    max_passes: int = 30
    quiet_start: bool = False


_NO_DROPOUT = TransformerSettings(embedding_dropout=0.0, dropout=0.0, inner_dropout=0.0)

_T12 = Recipe(
    model=replace(
        _NO_DROPOUT, width=512, heads=2, feed_forward=2048, encoder_layers=12, max_length=512, inner_dropout=0.2
    ),
    training=TrainingSettings(
        steps=8_000_000, optimizer="momentum", learning_rate=0.003, evaluations=200, mixed_precision=True
    ),
    batch_size=16,
    max_passes=700,  # about as many as 8 million steps make over text8
)
_T64 = replace(
    _T12, model=replace(_T12.model, encoder_layers=64, inner_dropout=0.55), training=_T12.training.adjusted(4_000_000)
)

_LAPTOP = Recipe(
    model=replace(_NO_DROPOUT, width=128, heads=4, feed_forward=384, encoder_layers=4, max_length=64, norm="pre"),
    training=TrainingSettings(
        steps=1400, optimizer="muon", learning_rate=1e-2, weight_decay=0.1, warmup=0.04, cooldown=0.7, evaluations=5
    ),
    batch_size=24,
    quiet_start=True,
)
_QUICK = replace(
    _LAPTOP,
    model=replace(_LAPTOP.model, width=48, heads=2, feed_forward=96, encoder_layers=2, max_length=32),
    training=replace(_LAPTOP.training, steps=150, evaluations=2),
)
_SHIPPED = replace(
    _LAPTOP,
    model=replace(_LAPTOP.model, max_length=256),
    training=replace(_LAPTOP.training, steps=4000, evaluations=10),
    batch_size=8,
)

# Two deep, narrow stacks for the ablation. The first is the paper's kind, and the second the course's.
_DEEP = replace(_NO_DROPOUT, width=64, heads=2, feed_forward=128, encoder_layers=12, max_length=32)
DEEP_STACKS = {
    "post-norm, Adam": Recipe(
        model=_DEEP,
        training=TrainingSettings(steps=500, learning_rate=2e-3, warmup=0.04, cooldown=0.7, evaluations=1),
        batch_size=24,
    ),
    "pre-norm, Muon": replace(
        _LAPTOP, model=replace(_DEEP, norm="pre"), training=replace(_LAPTOP.training, steps=500, evaluations=1)
    ),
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
        f"{stack}: {name}": replace(recipe, auxiliary=auxiliary)
        for stack, recipe in DEEP_STACKS.items()
        for name, auxiliary in ABLATIONS.items()
    }


def recipe_for(profile: str, layers: int | None = None) -> Recipe:
    """`paper` is T12, or T64 with 64 layers. `shipped` made the shipped checkpoint."""
    recipes = {"quick": _QUICK, "laptop": _LAPTOP, "paper": _T64 if layers == 64 else _T12, "shipped": _SHIPPED}
    recipe = recipes[check_profile(profile, (*PROFILES, "shipped"))]
    return replace(recipe, model=replace(recipe.model, encoder_layers=layers or recipe.model.encoder_layers))

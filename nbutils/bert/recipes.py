"""Everything that decides how a BERT is pre-trained, for each profile, and how it is fine-tuned as a classifier."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from nbutils.bert.model import BASE, BertSettings
from nbutils.profiles import for_profile
from nbutils.settings import Count, Settings, Whole
from nbutils.training import PassLimitedRecipe, TrainingSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(PassLimitedRecipe):
    UNUSED = ("decoder_layers", "tie_output")
    model: BertSettings
    vocabulary_size: Count
    batch_size: Count
    length: Annotated[int, Field(ge=5)]  # of a training pair, with its three special tokens
    max_passes: Count = 40
    quiet_start: bool = False

    def with_hints(self, near: bool, shared: bool) -> Self:
        """With or without the distance bias and the token-overlap bias."""
        return self.but(near_hint=near, shared_hint=shared)


_PAPER = Recipe(
    model=BASE,
    training=TrainingSettings(
        steps=1_000_000,
        learning_rate=1e-4,
        weight_decay=0.01,
        warmup=0.01,
        cooldown=0.99,
        evaluations=40,
        mixed_precision=True,
    ),
    vocabulary_size=30_522,
    batch_size=256,
    length=128,
)

_LAPTOP = Recipe(
    model=BertSettings(
        width=128,
        heads=4,
        feed_forward=256,
        encoder_layers=3,
        norm="pre",
        max_length=64,
        embedding_dropout=0.0,
        dropout=0.0,
        inner_dropout=0.0,
        near_hint=True,
        shared_hint=True,
    ),
    training=TrainingSettings(
        steps=2600, optimizer="muon", learning_rate=1e-2, weight_decay=0.1, warmup=0.04, cooldown=0.7
    ),
    vocabulary_size=4000,
    batch_size=32,
    length=64,
    quiet_start=True,
)
_QUICK = _LAPTOP.but(
    width=48, feed_forward=96, encoder_layers=1, steps=120, evaluations=4, vocabulary_size=1000, batch_size=24
)
_SHIPPED = _LAPTOP.but(feed_forward=384, encoder_layers=4, steps=6500, learning_rate=6e-3, evaluations=20)


def plateau_recipes() -> dict[str, Recipe]:
    """The variants of the stored experiment: the `laptop` recipe, cut short."""
    biases = {"no hint": (False, False), "near hint": (True, False), "both hints": (True, True)}
    return {name: _LAPTOP.adjusted(steps=700).with_hints(*which) for name, which in biases.items()}


def recipe_for(profile: str) -> Recipe:
    """`paper` is BERT-base, with no attention bias. `shipped` made the shipped checkpoint."""
    return for_profile(profile, quick=_QUICK, laptop=_LAPTOP, paper=_PAPER, shipped=_SHIPPED)


@dataclass(frozen=True, kw_only=True)
class ClassifierSettings(Settings):
    bert: str  # the name of the pre-trained model
    tuned_layers: Whole | Literal["all"] = 2  # counted from the top; "all" is every weight, the embeddings too
    max_length: Annotated[int, Field(ge=3, le=512)] = 256  # tokens, with [CLS] and [SEP]


@dataclass(frozen=True, kw_only=True)
class ClassifierRecipe(PassLimitedRecipe):
    model: ClassifierSettings
    max_passes: Count = 2
    batch_size: Count = 16
    max_tokens: Count = 200_000  # of a larger table, so much is trained on


def classifier_recipe(bert: str = "bert-base-chinese") -> ClassifierRecipe:
    training = TrainingSettings(steps=1_000_000, learning_rate=3e-5, warmup=0.1, cooldown=0.9, evaluations=2)
    return ClassifierRecipe(model=ClassifierSettings(bert=bert), training=training)


def label_trials() -> dict[str, dict[str, Any]]:
    """The variants of the stored experiment: each method, with a growing number of SIB-200's labels."""
    top = classifier_recipe()
    head, whole = top.but(tuned_layers=0), top.but(tuned_layers="all")
    methods = {"character n-grams": None, "probe": top, "top layers": top, "every weight": whole}
    return {
        f"{method}, {count}": {"method": method, "labels": count, "recipe": recipe}
        for method, recipe in (methods | {"random probe": head, "random weights": whole}).items()
        for count in ((28, 140) if method == "random weights" else (28, 140, 701))
    }

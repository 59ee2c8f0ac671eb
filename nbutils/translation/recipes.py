"""Everything that decides how a translator is made, for each profile."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from nbutils.profiles import for_profile
from nbutils.settings import Amount, Count, Share, Whole
from nbutils.text.tokenizer import Kind
from nbutils.training import BaseRecipe, TrainingSettings, read_checkpoint
from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class Recipe(BaseRecipe):
    """The defaults are the textbook recipe's."""

    LENGTHS = ("steps", "max_epochs")
    model: TransformerSettings
    chinese_tokens: Kind = "words"
    english_tokens: Kind = "words"
    merges: Whole = 2000  # for BPE
    target_min_count: Whole = 2  # with 1, no target holds <unk>, so the model does not learn to write it
    batch_size: Count = 128
    max_epochs: Count = 10  # ends a run before `training.steps` on a small corpus
    smoothing: Share = 0.0
    token_dropout: Share = 0.0  # the share of the tokens read in training that are replaced by <unk>
    start: Literal["xavier", "quiet"] = "xavier"
    # For each real pair of an epoch, how many made ones join it: with a mark to copy, and with a dictionary's word.
    marked_pairs: Amount = 0.0
    dictionary_pairs: Amount = 0.0


TEXTBOOK = Recipe(model=TransformerSettings(), training=TrainingSettings(steps=10**6))
_PAPER = TEXTBOOK.but(mixed_precision=True)

_LAPTOP = Recipe(
    model=TransformerSettings(
        width=128,
        heads=4,
        feed_forward=384,
        encoder_layers=3,
        decoder_layers=2,
        norm="pre",
        positions="sinusoidal",
        max_length=128,
        tie_output=True,
        embedding_dropout=0.0,
        dropout=0.0,
        inner_dropout=0.0,
    ),
    training=TrainingSettings(
        steps=1450, optimizer="muon", learning_rate=1e-2, weight_decay=0.1, warmup=0.04, cooldown=0.75
    ),
    chinese_tokens="characters",
    english_tokens="bpe",
    target_min_count=1,
    smoothing=0.1,
    start="quiet",
)

_QUICK = _LAPTOP.but(
    width=64, feed_forward=128, encoder_layers=1, decoder_layers=1, steps=200, evaluations=4, batch_size=64
)

# Long enough to memorise the corpus, so it needs the dropout and weight decay that a short run does not.
_SHIPPED_TO_CHINESE = _LAPTOP.but(
    width=192,
    heads=8,
    feed_forward=512,
    embedding_dropout=0.1,
    dropout=0.1,
    steps=3500,
    learning_rate=8e-3,
    weight_decay=0.2,
    cooldown=0.8,
    evaluations=20,
    mixed_precision=True,
    chinese_tokens="bpe",
    merges=1500,
    batch_size=256,
    max_epochs=35,
    token_dropout=0.1,
)
_SHIPPED_TO_ENGLISH = _SHIPPED_TO_CHINESE.but(dropout=0.2, steps=3300, learning_rate=7e-3, chinese_tokens="characters")


def recipe_for(profile: str, to: str = "en") -> Recipe:
    """The course recipe at three sizes, and the textbook's for `paper`. Only `shipped` depends on the direction."""
    shipped = _SHIPPED_TO_ENGLISH if to == "en" else _SHIPPED_TO_CHINESE
    return for_profile(profile, quick=_QUICK, laptop=_LAPTOP, paper=_PAPER, shipped=shipped)


_TUNING = {"steps": 600, "max_epochs": 8, "batch_size": 32, "learning_rate": 3e-3, "weight_decay": 0.05}


def recipe_from(parent: Path | str, profile: str = "laptop") -> Recipe:
    """For going on from a trained model: its own shape and tokens, and by default a short run on a small corpus."""
    stored = read_checkpoint(parent, "translator")
    kinds = {side["language"]: side["kind"] for side in stored.vocabulary.values()}
    tuning = _LAPTOP.but(chinese_tokens=kinds["zh"], english_tokens=kinds["en"], warmup=0.1, cooldown=0.9, **_TUNING)
    tuning = replace(tuning, model=stored.model_settings(TransformerSettings))
    dropout = 0.2 if stored.settings["to"] == "en" else 0.15
    long = tuning.but(steps=2700, max_epochs=35, batch_size=256, learning_rate=5e-3, weight_decay=0.2, evaluations=20)
    long = long.but(warmup=0.03, dropout=dropout, token_dropout=0.1, marked_pairs=0.15, dictionary_pairs=0.35)
    return for_profile(profile, quick=tuning.but(steps=20, evaluations=2), laptop=tuning, shipped=long)

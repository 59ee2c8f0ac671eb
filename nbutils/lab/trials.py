"""A trial is one short training run, with what it measured as plain numbers."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import torch

from nbutils.corpora import Corpus
from nbutils.errors import CourseError
from nbutils.lab.probes import gradient_by_layer, recall_by_count, source_gain
from nbutils.lab.values import DecoderValues, take_values_from_decoder
from nbutils.settings import Count
from nbutils.text import Example, Tokenizer, make_batches
from nbutils.text.normalise import Language
from nbutils.training import History
from nbutils.training.checkpoints import read_settings
from nbutils.training.experiments import rounded
from nbutils.training.loop import Diverged
from nbutils.training.schedules import cosine_decay, exponential_decay, rate_factor
from nbutils.translation import Recipe, Seq2Seq, Translator, corpus_loss, find_checkpoint, score, train_translator
from nbutils.translation.data import new_tokenizers
from nbutils.translation.growth import inherit
from nbutils.translation.training import new_model

SCHEDULES = {"linear": rate_factor, "exponential": exponential_decay, "cosine": cosine_decay}


@dataclass(frozen=True, kw_only=True)
class Variant(Recipe, ABC):
    """What the lab runs: a recipe that also says how its translator is made, trained and measured."""

    max_epochs: Count = 10**6  # so that only steps or patience end it
    pairs: Count | None = None  # how many to train on; None is all

    @property
    def followed(self) -> tuple[str, ...]:
        """The names of its curves."""
        return ()

    @abstractmethod
    def untrained(self, lab: "Lab", chinese: Tokenizer, english: Tokenizer, seed: int) -> Translator: ...

    @abstractmethod
    def findings(self, lab: "Lab", translator: Translator, examples: list[Example], seed: int) -> dict[str, Any]:
        """Train, showing each step to `lab.watch`, and give what was measured."""


@dataclass(frozen=True, kw_only=True)
class Trial(Variant):
    schedule: str = "linear"  # or exponential, or cosine
    values: Literal["encoder", "own", "by position"] = "encoder"  # where cross-attention takes its values from
    curves: tuple[Literal["dev_loss", "train_loss", "bleu", "source_gain", "gradients"], ...] = ()  # what to follow
    translate: bool = False  # whether the last weights are scored by BLEU and by their recall of rare words
    to: Language = "en"
    build: Callable | None = None  # makes a changed architecture, as `Seq2Seq` makes the stock one
    parent: str | Path | None = None  # the checkpoint to go on from: a folder, or "shipped"

    @property
    def followed(self) -> tuple[str, ...]:
        return "dev_loss", *self.curves

    def untrained(self, lab: "Lab", chinese: Tokenizer, english: Tokenizer, seed: int) -> Translator:
        source, target = (chinese, english) if self.to == "en" else (english, chinese)
        model = new_model(len(source), len(target), self, seed, self.build or Seq2Seq)
        if parent := lab.parent_of(self):
            inherit(model, parent.model)
        if self.values != "encoder":
            take_values_from_decoder(model, self.values == "own", lab.decoder_values)
        return Translator(model.to(lab.device), source, target, parent.credit if parent else "")

    def findings(self, lab: "Lab", translator: Translator, examples: list[Example], seed: int) -> dict[str, Any]:
        """`dev_loss` is that of the last weights; `curves` has values at `steps`."""
        if self.schedule not in lab.schedules:
            raise CourseError(f"Unknown schedule {self.schedule!r}: choose from {', '.join(lab.schedules)}.")
        recorder = _Recorder(self, translator, examples, lab.corpus)

        def watch(history: History) -> None:
            lab.watch(history)
            if history.finished and self.translate:  # now, before the loop puts the best weights back
                recorder.score_translations()

        options: dict[str, Any] = {"schedule": lab.schedules[self.schedule], "evaluate": recorder, "watch": watch}
        recipe = replace(self, build=None, parent=None)  # which have done their work, and cannot be stored
        corpus = replace(lab.corpus, train=lab.corpus.sample(self.pairs))
        history = whole(train_translator(translator, corpus, recipe, seed=seed, examples=examples, **options))
        result = {"dev_loss": history.dev_losses[-1], "seconds": history.seconds - recorder.seconds}
        return result | recorder.final | {"steps": history.dev_steps, "curves": history.dev_scores}


def whole(history: History) -> History:
    """Pass an interrupt on. Otherwise it would only skip to the next stage or trial, and a part would count as all."""
    if not history.finished:
        raise KeyboardInterrupt
    return history


@dataclass
class Lab:
    """Runs trials, and plans for few pairs, on one corpus, which it tokenizes once. It never reads the test part."""

    corpus: Corpus
    device: torch.device | str = "cpu"

    def __post_init__(self) -> None:
        # What a lesson teaches, it replaces with its own version.
        self.schedules: dict[str, Callable] = dict(SCHEDULES)
        self.decoder_values = DecoderValues
        self.watch: Callable[[History], None] = lambda history: None
        self._prepared: dict[Any, Any] = {}

    def parent_of(self, trial: Variant) -> Translator | None:
        if not isinstance(trial, Trial) or trial.parent is None:
            return None
        if (folder := find_checkpoint(trial.parent, trial.to), trial.build) not in self._prepared:
            build = trial.build if trial.build and read_settings(folder).get("needs_builder") else Seq2Seq
            self._prepared[folder, trial.build] = Translator.load(folder, build=build)
        return self._prepared[folder, trial.build]

    def prepare(self, trial: Variant, seed: int = 0) -> tuple[Translator, list[Example]]:
        """The trial's untrained translator, and its training examples."""
        corpus = replace(self.corpus, train=self.corpus.sample(trial.pairs))
        to, parent = trial.to if isinstance(trial, Trial) else "en", self.parent_of(trial)
        tokens = (trial.chinese_tokens, trial.english_tokens, trial.merges, trial.target_min_count)
        key = (trial.pairs, to, parent, *tokens, bool(trial.marked_pairs), bool(trial.dictionary_pairs))
        if key not in self._prepared:
            self._prepared[key] = new_tokenizers(corpus, trial, to, (parent.source, parent.target) if parent else None)
        chinese, english = self._prepared[key][:: 1 if to == "en" else -1]
        translator = trial.untrained(self, chinese, english, seed)
        numbered = key, trial.model.max_length, translator.source is chinese  # a shared vocabulary has other ids
        if numbered not in self._prepared:
            self._prepared[numbered] = translator.examples(corpus.train)
        return translator, self._prepared[numbered]

    def run(self, trial: Recipe, seed: int = 0) -> dict[str, Any]:
        """A trial's findings, or a plain recipe's. If the loss became NaN, `dev_loss` is None, at the step `nan_at`."""
        trial = trial if isinstance(trial, Variant) else Trial(**vars(trial))
        try:
            return rounded(trial.findings(self, *self.prepare(trial, seed), seed))
        except Diverged as error:
            lost = error.history
            curves = {name: lost.dev_scores.get(name, []) for name in trial.followed}
            return rounded({"dev_loss": None, "nan_at": lost.step, "steps": lost.dev_steps, "curves": curves})


class _Recorder:
    """Stands in for a run's `evaluate`. It measures the trial's curves, and times itself."""

    def __init__(self, trial: Trial, translator: Translator, examples: list, corpus: Corpus) -> None:
        model, batches = translator.model, partial(make_batches, batch_size=128, device=translator.device)
        dev, seen = batches(translator.examples(corpus.dev)), batches(examples[: len(corpus.dev)])
        sources, self.references = translator.sides(corpus.dev)
        self.outputs, self.to = partial(translator.translate, sources, beam=1), trial.to
        self.training = translator.sides(corpus.sample(trial.pairs))[1]
        self.measures: dict[str, Callable[[], Any]] = {
            "dev_loss": lambda: corpus_loss(model, dev),
            "train_loss": lambda: corpus_loss(model, seen),
            "bleu": lambda: score(self.outputs(), self.references, trial.to).bleu,
            "source_gain": lambda: source_gain(model, dev),
            "gradients": lambda: gradient_by_layer(model, dev[0]),
        }
        self.followed = trial.followed
        self.final: dict[str, Any] = {}
        self.seconds = 0.0

    def __call__(self, *_: Any) -> dict[str, Any]:
        started, loss = time.perf_counter(), self.measures["dev_loss"]()
        others = {name: self.measures[name]() for name in self.followed[1:] if math.isfinite(loss)}
        self.seconds += time.perf_counter() - started
        return {"loss": loss, "dev_loss": loss} | others

    def score_translations(self) -> None:
        started, outputs = time.perf_counter(), self.outputs()
        self.final["bleu"] = score(outputs, self.references, self.to).bleu
        self.final["recall"] = recall_by_count(outputs, self.references, self.training)
        self.seconds += time.perf_counter() - started

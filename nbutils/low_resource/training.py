"""Training on few pairs, in up to three stages: denoising, the real pairs, and back-translated ones."""

from dataclasses import dataclass
from typing import Any

import torch

from nbutils.corpora import Pair
from nbutils.errors import CourseError
from nbutils.lab import Lab
from nbutils.lab.trials import Variant, whole
from nbutils.low_resource.data import FewPairs, back_translate, both_ways, denoising, few_pairs
from nbutils.low_resource.model import SharedSeq2Seq, share_vocabulary
from nbutils.settings import Count, Whole
from nbutils.text import Example, Tokenizer
from nbutils.training import History
from nbutils.translation import Seq2Seq, Translator, recipe_for, score, train_translator
from nbutils.translation.data import new_tokenizers
from nbutils.translation.training import new_model


@dataclass(frozen=True, kw_only=True)
class Plan(Variant):
    pairs: Count | None = 3000  # None is all
    patience: Whole | None = None  # evaluations without a better dev BLEU that end a stage
    both_ways: bool = False
    denoising_steps: Whole = 0  # before the real pairs
    back_translation_steps: Whole = 0  # after them; needs `both_ways`

    def untrained(self, lab: Lab, chinese: Tokenizer, english: Tokenizer, seed: int) -> Translator:
        build = Seq2Seq
        if self.both_ways or self.denoising_steps:
            (chinese, english), build = share_vocabulary(chinese, english), SharedSeq2Seq
        return Translator(new_model(len(chinese), len(english), self, seed, build).to(lab.device), chinese, english)

    def findings(self, lab: Lab, translator: Translator, examples: list[Example], seed: int) -> dict[str, Any]:
        few = few_pairs(lab.corpus, self.pairs)
        return {"pairs": len(few.corpus.train)} | _stages(self, translator, examples, few, seed, watch=lab.watch)


def new_learner(few: FewPairs, plan: Plan, seed: int = 0, device: torch.device | str = "cpu") -> Translator:
    """Untrained, from Chinese to English. Its vocabularies come from the pairs alone."""
    return plan.untrained(Lab(few.corpus, device), *new_tokenizers(few.corpus, plan), seed)


def turned(translator: Translator) -> Translator:
    """The same shared model, used in the other direction."""
    return Translator(translator.model, translator.target, translator.source)


def greedy_bleu(translator: Translator, pairs: list[Pair]) -> float:
    sources, references = translator.sides(pairs)
    return score(translator.translate(sources, beam=1), references, translator.target.language).bleu


def train_on(translator: Translator, examples: list[Example], few: FewPairs, plan: Plan, **options: Any) -> History:
    """One stage, which leaves the weights with the best dev BLEU. The history's dev "losses" are minus that."""
    fitting = [example for example in examples if max(map(len, example)) <= plan.model.max_length]
    options.setdefault("evaluate", lambda *_: -greedy_bleu(translator, few.corpus.dev))
    return train_translator(translator, few.corpus, plan, examples=fitting, patience=plan.patience, **options)


def pre_train(translator: Translator, examples: list[Example], few: FewPairs, plan: Plan, **options: Any) -> History:
    """The denoising stage. Its sources are damaged already, and it cannot translate yet, so nothing is scored."""
    usual = recipe_for("laptop").training  # the plan's own rate and weight decay are for the few pairs
    stage = plan.but(training=usual, steps=plan.denoising_steps, evaluations=1, token_dropout=0.0)
    return train_on(translator, examples, few, stage, evaluate=lambda *_: 0.0, **options)


def follow(plan: Plan, few: FewPairs, seed: int = 0) -> tuple[Translator, dict[str, Any]]:
    """As `Lab.run`, but on pairs that are chosen already, and giving the translator too."""
    translator = new_learner(few, plan, seed)
    return translator, _stages(plan, translator, translator.examples(few.corpus.train), few, seed)


def _stages(
    plan: Plan, translator: Translator, real: list[Example], few: FewPairs, seed: int, **options: Any
) -> dict[str, Any]:
    """Train by a plan. The findings are the dev BLEU at the end, and at each evaluation on the real pairs."""
    if plan.back_translation_steps and not plan.both_ways:
        raise CourseError("Back-translation needs a model that can go backwards: set both_ways too.")
    if plan.denoising_steps:
        noisy = denoising(translator.source, few.chinese, seed) + denoising(translator.target, few.english, seed)
        whole(pre_train(translator, noisy, few, plan, seed=seed, **options))

    history = whole(train_on(translator, both_ways(real) if plan.both_ways else real, few, plan, seed=seed, **options))
    findings: dict[str, Any] = {"steps": history.dev_steps, "on_pairs": [-loss for loss in history.dev_losses]}
    if plan.both_ways:
        findings["backward_bleu"] = greedy_bleu(turned(translator), few.corpus.dev)

    if plan.back_translation_steps:
        made = back_translate(turned(translator), few.english)
        whole(
            train_on(
                translator, 2 * real + made, few, plan.but(steps=plan.back_translation_steps), seed=seed, **options
            )
        )
    return {"bleu": greedy_bleu(translator, few.corpus.dev)} | findings

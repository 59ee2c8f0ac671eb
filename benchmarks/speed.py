"""The course against four baselines, both sides in one run. It rewrites their tables in docs/results.md.

Run it on an idle machine. Name translator or others; by default, both. No time includes tokenizing or scoring.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import torch
from rivals import BuiltInSeq2Seq, PlainGpt, gpt_steps

from nbutils.charlm import CharModel, new_char_model, surprise, to_bytes, train_char_model
from nbutils.charlm.sprint import SPRINT, NearCharModel
from nbutils.corpora import Corpus, Text, load_corpus, load_text
from nbutils.lab import Lab, Trial
from nbutils.low_resource import few_pairs, follow, greedy_bleu
from nbutils.low_resource.recipes import BACK_TRANSLATED, PATIENT_TEXTBOOK
from nbutils.text import make_batches
from nbutils.tools.publish import replace_table
from nbutils.training.step import make_optimizers, train_step
from nbutils.translation import TEXTBOOK, recipe_for, translation_loss

TARGET_NATS = 1.88
Row = tuple[str, str, str, str]  # what is compared, the baseline, the course, the gain


def shortest_run(budgets: range, run: Callable[[int], tuple[float, float]], good: Callable[[float], bool]) -> Any:
    """The first number of steps at which a whole run's score is good enough, with that score and its time."""
    for steps in budgets:
        score, seconds = run(steps)
        print(f"{steps} steps: {score:.3f} in {seconds:.1f} s", flush=True)
        if good(score):
            return steps, score, seconds
    return None


def race_row(name: str, baseline: str, baseline_seconds: float, found: Any, digits: int) -> Row:
    slow = f"{baseline_seconds:,.0f} s ({baseline})"
    if not found:
        return name, slow, "not reached", ""
    steps, score, seconds = found
    return name, slow, f"{seconds:.1f} s ({steps:,} steps: {score:.{digits}f})", f"{baseline_seconds / seconds:.1f}×"


def time_to_bleu(lab: Lab) -> list[Row]:
    textbook = lab.run(Trial(**vars(TEXTBOOK)).but(curves=("bleu",)))  # ten epochs, each scored
    best = max(curve := textbook["curves"]["bleu"])
    epoch = curve.index(best) + 1
    print("textbook", textbook, flush=True)

    laptop = Trial(**vars(recipe_for("laptop"))).but(evaluations=1, curves=("bleu",))

    def run(seed: int, steps: int) -> tuple[float, float]:
        result = lab.run(laptop.but(steps=steps), seed)
        return result["curves"]["bleu"][-1], result["seconds"]

    found = [shortest_run(range(550, 1500, 50), partial(run, seed), lambda bleu: bleu >= best) for seed in range(3)]
    baseline = f"epoch {epoch}: {best:.1f}", textbook["seconds"] * epoch / len(curve)
    name = "Time to the textbook's best dev BLEU"
    return [race_row(f"{name}, seed {seed}", *baseline, each, 1) for seed, each in enumerate(found)]


def time_to_nats(text: Text) -> list[Row]:
    alphabet, numbers = to_bytes(text.train + text.dev).unique(return_inverse=True)
    train, dev = numbers.split([len(to_bytes(text.train)), len(to_bytes(text.dev))])
    torch.manual_seed(0)
    model, seconds, started = PlainGpt(len(alphabet)), 0.0, time.perf_counter()
    for step in gpt_steps(model, train):
        if step >= 1500 and step % 50 == 0:
            seconds += time.perf_counter() - started
            if (nats := surprise(cast(CharModel, model), dev).mean().item()) <= TARGET_NATS:
                break
            started = time.perf_counter()

    def run(build: Callable, steps: int) -> tuple[float, float]:
        recipe, times = SPRINT.adjusted(steps), []
        ours = new_char_model(recipe, 0, build=build)
        # The watcher is told of a step before its time is added, so the final scoring is left out.
        train_char_model(ours, text, recipe, watch=lambda history: times.append(history.seconds))
        return surprise(ours, to_bytes(text.dev)).mean().item(), times[-1] * steps / (steps - 1)

    builds = {
        "": (NearCharModel, range(250, 1000, 50)),
        ", with no distance bias": (CharModel, range(600, 2000, 100)),
    }
    return [
        race_row(
            f"Time to {TARGET_NATS} nats{note}",
            f"{step:,} steps: {nats:.3f}",
            seconds,
            shortest_run(budgets, partial(run, build), lambda nats: nats <= TARGET_NATS),
            3,
        )
        for note, (build, budgets) in builds.items()
    ]


def step_time(lab: Lab, name: str, trial: Trial, steps: int) -> Row:
    translator, examples = lab.prepare(trial)
    models = [BuiltInSeq2Seq(len(translator.source), len(translator.target), trial.model), translator.model]
    optimizers = [make_optimizers(model, trial.training) for model in models]
    loss, seconds = partial(translation_loss, smoothing=trial.smoothing), [0.0, 0.0]
    for number, batch in enumerate(make_batches(examples, trial.batch_size)[: steps + 2]):
        for side in (number % 2, 1 - number % 2):  # in turn, so that a slow spell of the machine falls on both
            started = time.perf_counter()
            train_step(models[side], batch, loss, optimizers[side], trial.training.clip)
            seconds[side] += (time.perf_counter() - started) / steps if number >= 2 else 0
    theirs, ours = seconds
    return f"A training step, {name}", f"{1000 * theirs:.0f} ms", f"{1000 * ours:.0f} ms", f"{theirs / ours:.2f}×"


def few_pairs_bleu(corpus: Corpus) -> list[Row]:
    few = few_pairs(corpus, BACK_TRANSLATED.pairs)
    # Both train for longer than in lesson 08: the textbook's BLEU creeps up noisily, and ours is still rising there.
    plans = PATIENT_TEXTBOOK.but(patience=5), BACK_TRANSLATED.but(steps=2400, back_translation_steps=1600)
    translators, findings = zip(*(follow(plan, few) for plan in plans), strict=True)
    print(*findings, sep="\n", flush=True)
    rows = []
    for name, pairs in (("Dev", corpus.dev), ("Test", corpus.test)):
        theirs, ours = (greedy_bleu(translator, pairs) for translator in translators)
        rows.append(
            (
                f"{name} BLEU from {BACK_TRANSLATED.pairs:,} pairs",
                f"{theirs:.1f}",
                f"{ours:.1f}",
                f"{ours - theirs:+.1f}",
            )
        )
    return rows


def main(names: list[str]) -> None:
    warnings.filterwarnings("ignore", "enable_nested_tensor")
    print(f"torch {torch.__version__}, {torch.get_num_threads()} CPU threads", flush=True)
    lab, header = Lab(load_corpus("real")), ("Comparison", "Baseline", "Course", "Gain")
    if "translator" in names:
        replace_table("translator race", header, time_to_bleu(lab))
    if "others" in names:
        sizes = {"textbook size": TEXTBOOK, "laptop size": recipe_for("laptop")}
        steps = [step_time(lab, name, Trial(**vars(recipe)), 100) for name, recipe in sizes.items()]
        replace_table("speed", header, [*time_to_nats(load_text("real")), *steps, *few_pairs_bleu(lab.corpus)])


if __name__ == "__main__":
    main(sys.argv[1:] or ["translator", "others"])

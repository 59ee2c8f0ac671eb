"""The long runs behind lesson 10, on WikiText-2 and SIB-200."""

import subprocess
import sys
import time
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import torch
import typer

from nbutils.bert import (
    Bert,
    EncodedDocuments,
    TextClassifier,
    WordPiece,
    class_scores,
    encode_documents,
    learn_pieces,
    load_released,
    new_bert,
    ngram_confusions,
    pair_batches,
    pretrain,
    pretraining_scores,
    recipe_for,
    train_classifier,
)
from nbutils.bert.model import bert_initialise
from nbutils.bert.recipes import ClassifierSettings, Recipe, label_trials, plateau_recipes
from nbutils.corpora import Documents, fetch, load_documents, load_labelled
from nbutils.course.experiments import run_experiment
from nbutils.plots.progress import ProgressBar
from nbutils.training.experiments import rounded

app = typer.Typer(help=__doc__, add_completion=False)


def prepare(recipe: Recipe) -> tuple[WordPiece, Documents, tuple[EncodedDocuments, EncodedDocuments]]:
    corpus = load_documents("real")
    tokenizer = WordPiece(learn_pieces(corpus.train, recipe.vocabulary_size))
    return tokenizer, corpus, (encode_documents(corpus.train, tokenizer), encode_documents(corpus.dev, tokenizer))


@app.command()
def plateau() -> None:
    """Pre-train briefly with no hint, with one and with both, with three seeds."""
    recipes = plateau_recipes()
    tokenizer, corpus, encoded = prepare(recipes["no hint"])

    def run(variant: str, seed: int) -> dict[str, Any]:
        model = new_bert(recipes[variant], len(tokenizer), seed)
        history = pretrain(model, tokenizer, corpus, encoded, recipes[variant], seed=seed)
        curves = {name: [round(score, 3) for score in scores] for name, scores in history.dev_scores.items()}
        return {"steps": history.dev_steps} | curves

    run_experiment("bert_plateau", "python benchmarks/bert.py plateau", corpus.name, recipes, range(3), run)


@app.command()
def ship(out: Path, resume: bool = False) -> None:
    """Pre-train the shipped checkpoint into a new folder."""
    recipe, command = recipe_for("shipped"), "python benchmarks/bert.py ship OUT"
    tokenizer, corpus, encoded = prepare(recipe)
    model = new_bert(recipe, len(tokenizer))
    with ProgressBar("BERT") as bar:
        history = pretrain(
            model, tokenizer, corpus, encoded, recipe, folder=out, resume=resume, command=command, watch=bar
        )
    batches = pair_batches(encoded[1], tokenizer, recipe.length, 64, count=len(encoded[1].gaps))
    print(f"{history.step} steps in {history.seconds:.0f} s:", pretraining_scores(model, batches, tokenizer.mask))


@app.command()
def labels() -> None:
    """Six ways to classify SIB-200's Chinese sentences, from few labels to all, scored on its test part."""
    corpus, trials = load_labelled("sib200"), label_trials()
    pretrained, tokenizer = load_released("bert-base-chinese")

    @lru_cache(1)
    def untrained(settings: ClassifierSettings, seed: int | None) -> TextClassifier:
        """With a seed, from random weights. Its copies share what the frozen layers have read."""
        bert = pretrained
        if seed is not None:
            torch.manual_seed(seed)
            bert_initialise(bert := Bert(len(tokenizer), pretrained.settings))
        return TextClassifier.new(bert, tokenizer, corpus.classes, settings)

    def run(variant: str, seed: int) -> dict[str, Any]:
        method, count, recipe = (trials[variant][name] for name in ("method", "labels", "recipe"))
        few = replace(corpus, train=corpus.train[:count], dev=[])
        if method == "character n-grams":
            return rounded(class_scores(ngram_confusions(few.train, corpus.test, corpus.classes)))
        classifier = deepcopy(untrained(recipe.model, seed if "random" in method else None))
        if "probe" in method:
            classifier.probe(few.train)
        else:
            train_classifier(classifier, few, recipe, seed=seed)
        return rounded(class_scores(classifier.confusions(corpus.test)))

    run_experiment("bert_labels", "python benchmarks/bert.py labels", corpus.name, trials, [0], run)


@app.command()
def classifier(name: str = "sib200") -> None:
    """Time `classifier train` on the training file of sib200 or sib200-en, and score `predict` on its test file."""
    command, test, peak = [sys.executable, "-m", "nbutils", "classifier"], load_labelled(name).test, 0
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        process = psutil.Popen([*command, "train", "--data", str(fetch(name)[0]), "--out", folder])
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.1)
        seconds, lines = time.perf_counter() - started, "\n".join(text for text, _ in test).encode()
        answers = subprocess.check_output([*command, "predict", "--model", folder], input=lines).decode().splitlines()
    right = sum(answer.split("\t")[0] == label for answer, (_, label) in zip(answers, test, strict=True))
    print(f"{seconds:.0f} s, {peak / 1e9:.1f} GB; test: {right} of {len(test)} right, {100 * right / len(test):.1f}%")


if __name__ == "__main__":
    app()

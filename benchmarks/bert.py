"""The long runs behind lesson 10, on WikiText-2."""

from pathlib import Path
from typing import Any

import typer

from nbutils.bert import (
    EncodedDocuments,
    WordPiece,
    encode_documents,
    learn_pieces,
    new_bert,
    pair_batches,
    pretrain,
    pretraining_scores,
    recipe_for,
)
from nbutils.bert.recipes import Recipe, plateau_recipes
from nbutils.corpora import Documents, load_documents
from nbutils.course.experiments import run_experiment
from nbutils.plots.progress import ProgressBar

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


if __name__ == "__main__":
    app()

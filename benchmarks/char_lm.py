"""The long runs behind lesson 09, on Tiny Shakespeare."""

import math
from pathlib import Path

import typer

from nbutils.charlm import new_char_model, recipe_for, surprise, to_bytes, train_char_model
from nbutils.charlm.recipes import ablation_recipes
from nbutils.corpora import load_text
from nbutils.course.experiments import run_experiment
from nbutils.plots.progress import ProgressBar

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def ablation() -> None:
    """Remove each auxiliary loss in turn from two deep stacks, with three seeds."""
    text, recipes = load_text("real"), ablation_recipes()

    def run(variant: str, seed: int) -> dict[str, float]:
        model = new_char_model(recipes[variant], seed)
        train_char_model(model, text, recipes[variant], seed=seed)
        return {"bits": round(surprise(model, to_bytes(text.dev)).mean().item() / math.log(2), 4)}

    run_experiment("auxiliary_losses", "python benchmarks/char_lm.py ablation", text.name, recipes, range(3), run)


@app.command()
def ship(out: Path, resume: bool = False) -> None:
    """Train the shipped checkpoint into a new folder."""
    text, recipe = load_text("real"), recipe_for("shipped")
    model, command = new_char_model(recipe), "python benchmarks/char_lm.py ship OUT"
    with ProgressBar("characters") as bar:
        history = train_char_model(model, text, recipe, folder=out, resume=resume, command=command, watch=bar)
    print(f"{history.step} steps in {history.seconds:.0f} s: {surprise(model, to_bytes(text.dev)).mean():.4f} nats")


if __name__ == "__main__":
    app()

"""The long runs behind lessons 11 and 12, on WikiText-2."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, median

import typer

from nbutils.cog import (
    Collection,
    PhraseTable,
    bootstrap_interval,
    build_table,
    generate,
    held_out_prompts,
    load_cog,
    lookup_scores,
    new_cog,
    pair_overlap,
    prepare,
    recipe_for,
    tokenizer_for,
    top_percent,
    train_cog,
)
from nbutils.cog.scoring import Prompt, encoder_scores
from nbutils.corpora import as_written, load_documents
from nbutils.plots.progress import ProgressBar

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def ship(out: Path, tokens_only: bool = False, resume: bool = False) -> None:
    """Train the shipped encoders, or their token-by-token rival, into a new folder."""
    recipe = recipe_for("shipped").tokens_only() if tokens_only else recipe_for("shipped")
    command, corpus = (
        "python benchmarks/cog.py ship OUT" + " --tokens-only" * tokens_only,
        as_written(load_documents("real")),
    )
    tokenizer = tokenizer_for(corpus, recipe)
    model, material = new_cog(recipe.model, tokenizer), prepare(corpus, tokenizer, recipe)
    with ProgressBar("CoG") as bar:
        history = train_cog(model, material, recipe, folder=out, resume=resume, command=command, watch=bar)
    print(f"{history.step} steps in {history.seconds:.0f} s:", {name: s[-1] for name, s in history.dev_scores.items()})


@app.command()
def ranking() -> None:
    """Rank the true next phrase of the test articles with the shipped encoders, among 128 and 512 chunks."""
    (model, tokenizer), recipe, corpus = load_cog(), recipe_for("shipped"), as_written(load_documents("real"))
    material = prepare(replace(corpus, dev=corpus.test), tokenizer, recipe)
    scorers = {
        "Untrained encoders": partial(encoder_scores, new_cog(model.settings, tokenizer)),
        "n-gram lookup": lookup_scores,
        "Shipped encoders": partial(encoder_scores, model),
    }
    print("| Chunks | Questions | Ranked by | Top 1, % | Top 10, % |\n|---|---|---|---|---|")
    for sources in (128, 512):
        batches = material.dev_batches(recipe, 5120 // sources, sources)
        questions = sum(int((batch.targets >= len(tokenizer)).sum()) for batch in batches)
        for name, scorer in scorers.items():
            top = top_percent(scorer, batches, len(tokenizer))  # type: ignore[arg-type]
            print(f"| {sources} | {questions:,} | {name} | {top[1]:.2f} | {top[10]:.2f} |")


@app.command()
def law() -> None:
    """Lesson 12's swap of tables, with greedy decoding where the lesson samples."""
    (model, tokenizer), corpus = load_cog(), load_documents("law")
    table, prompts = build_table(model, tokenizer, corpus.train), held_out_prompts(corpus.dev, tokenizer, 100)
    wikipedia = build_table(model, tokenizer, as_written(load_documents("real")).train, 1_000_000)

    def overlap(source: PhraseTable, prompt: Prompt) -> float:
        phrases = generate(model, source, tokenizer.encode(prompt.text))
        return pair_overlap(tokenizer.decode(token for phrase in phrases for token in phrase.tokens), prompt.truth)

    same_size = wikipedia[: len(table.collection)]
    gains = [overlap(table, prompt) - overlap(same_size, prompt) for prompt in prompts]
    print("Gain {:.2f}, from {:.2f} to {:.2f}".format(fmean(gains), *bootstrap_interval(gains)))


@app.command()
def scale() -> None:
    """Time and memory against the size of the table. Linux only, for the peak memory."""
    import resource

    (model, tokenizer), corpus = load_cog(), as_written(load_documents("real"))
    whole = Collection.of(
        [tokenizer.encode(document) for document in corpus.train], tokenizer, recipe_for("shipped").chunk
    )
    prompts = [tokenizer.encode(prompt.text) for prompt in held_out_prompts(corpus.dev, tokenizer, 9)]

    def step_ms(table: PhraseTable, prompt: list[int], chunks: int | None) -> float:
        started = time.perf_counter()
        steps = len(generate(model, table, prompt, chunks=chunks))
        return 1000 * (time.perf_counter() - started) / steps

    print(
        "| Positions | Building, s | Table, MB | Peak, GB | A step, ms | With no retrieval, ms |\n" + "|---" * 6 + "|"
    )
    for positions in (125_000, 250_000, 500_000, 1_000_000):
        part, started = whole[: 1 + len(whole) * positions // whole.positions], time.perf_counter()
        table = PhraseTable.encode(model, part)
        table.retrieve(prompts[0], 1)  # builds the search index
        built = time.perf_counter() - started
        retrieved = median(step_ms(table, prompt, 512) for prompt in prompts)
        everything = median(step_ms(table, prompt, None) for prompt in prompts[:3])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        sizes = f"{table.rows.nbytes / 1e6:.0f} | {peak:.2f}"
        print(f"| {part.positions:,} | {built:.1f} | {sizes} | {retrieved:.1f} | {everything:.1f} |")


if __name__ == "__main__":
    app()

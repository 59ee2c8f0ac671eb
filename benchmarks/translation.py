"""Times the shipped translators' decoding on the Tatoeba test split. Run it on an idle machine."""

import statistics
import time
import timeit
from collections.abc import Callable
from functools import partial

import torch

from nbutils.corpora import Corpus, load_corpus
from nbutils.text import pad
from nbutils.translation import (
    Translator,
    beam_search,
    find_checkpoint,
    greedy_batch,
    greedy_cached,
    shipped_checkpoint,
)
from nbutils.translation.decoding import greedy_one

ROUNDS = 3


def print_speeds(corpus: Corpus) -> None:
    translator = Translator.load(shipped_checkpoint("en"))
    sources, _ = translator.sides(corpus.test)
    searches: dict[str, Callable] = {
        "One sentence at a time": lambda ids: [greedy_one(translator.model, pad([row])) for row in ids],
        "Batched": partial(translator.run, greedy_batch),
        "Batched and cached": partial(translator.run, greedy_cached),
        "Beam of 5": partial(translator.run, beam_search),
    }
    seconds: dict[str, list[float]] = {name: [] for name in searches}
    outputs = {}
    for _ in range(ROUNDS):  # in turn, so that a slow spell of the machine falls on all of them
        for name, search in searches.items():
            started = time.perf_counter()
            written = search([translator.source.encode(sentence) for sentence in sources])
            outputs[name] = [translator.target.decode(ids) for ids in written]
            seconds[name].append(time.perf_counter() - started)

    baseline = next(iter(searches))
    print("| Decoding | Seconds | Speed-up | Outputs equal to the loop's |\n|---|---|---|---|")
    for name in searches:
        taken = statistics.median(seconds[name])
        same = sum(a == b for a, b in zip(outputs[name], outputs[baseline], strict=True))
        speed_up = statistics.median(seconds[baseline]) / taken
        print(f"| {name} | {taken:.2f} | {speed_up:.1f}× | {same:,} of {len(sources):,} |")


def print_whole_times(corpus: Corpus) -> None:
    """`translate` as a user calls it, with each model."""
    for folder in (shipped_checkpoint("en"), find_checkpoint("shipped", "en")):
        translate = partial(Translator.load(folder).translate, [pair.zh for pair in corpus.test])
        print(f"{folder.name}: {statistics.median(timeit.repeat(translate, number=1, repeat=ROUNDS)):.2f} s")


if __name__ == "__main__":
    print(f"torch {torch.__version__}, {torch.get_num_threads()} CPU threads; times are medians of {ROUNDS}\n")
    tatoeba = load_corpus("real")
    print_speeds(tatoeba)
    print_whole_times(tatoeba)

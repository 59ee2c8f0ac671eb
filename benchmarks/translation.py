"""Scores the shipped translators on the Tatoeba test split, and times their decoding. Run it on an idle machine."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch

from nbutils.corpora import Corpus, load_corpus
from nbutils.text import pad
from nbutils.translation import Translator, beam_search, greedy_batch, greedy_cached, score, shipped_checkpoint
from nbutils.translation.decoding import greedy_one

ROUNDS = 3


def print_scores(corpus: Corpus) -> None:
    print("| Direction | Beam | BLEU | chrF |\n|---|---|---|---|")
    signatures = {}
    for to in ("en", "zh"):
        translator = Translator.load(shipped_checkpoint(to))
        sources, references = translator.sides(corpus.test)
        for beam in (1, 5):
            scores = score(translator.translate(sources, beam), references, to)
            direction = f"{translator.source.language}→{to}"
            print(f"| {direction} | {beam} | {scores.bleu:.1f} | {scores.chrf:.1f} |")
            signatures[direction] = scores.signature
    print("", *(f"{direction}: `{signature}`" for direction, signature in signatures.items()), sep="\n")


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


if __name__ == "__main__":
    print(f"torch {torch.__version__}, {torch.get_num_threads()} CPU threads; times are medians of {ROUNDS}\n")
    tatoeba = load_corpus("real")
    print_scores(tatoeba)
    print()
    print_speeds(tatoeba)

"""Time and memory from a learner's file to the first epoch's batches, as the corpus grows and in each format."""

import csv
import json
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from openpyxl import Workbook

from nbutils.corpora import Pair, catalogue_pairs, load_corpus
from nbutils.text import make_batches
from nbutils.tools.children import watching_children
from nbutils.tools.publish import replace_table
from nbutils.translation import new_translator, recipe_for

CASES = [(30_000, "csv"), (300_000, "csv"), (300_000, "jsonl"), (300_000, "tmx"), (300_000, "xlsx")]


def made_pairs(count: int) -> list[Pair]:
    """Each is two of Tatoeba's pairs joined, so nearly all differ, and they are twice as long as the default's."""
    pairs, chooser = catalogue_pairs("tatoeba"), random.Random(0)
    return [Pair(a.zh + b.zh, f"{a.en} {b.en}") for a, b in (chooser.sample(pairs, 2) for _ in range(count))]


def write(path: Path, pairs: list[Pair]) -> None:
    if path.suffix == ".xlsx":
        sheet = (book := Workbook(write_only=True)).create_sheet()
        for pair in pairs:
            sheet.append(tuple(pair))
        book.save(path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows(pairs)
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps({"translation": pair._asdict()}) + "\n" for pair in pairs)
        else:
            side = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
            units = (f"<tu>{side('zh', escape(zh))}{side('en', escape(en))}</tu>\n" for zh, en in pairs)
            file.writelines(["<tmx><body>\n", *units, "</body></tmx>\n"])


def prepare(path: str) -> None:
    """What `nbutils train` does before its first step."""
    corpus, recipe = load_corpus(path), recipe_for("laptop")
    translator = new_translator(corpus, recipe)
    for pairs in (corpus.train, corpus.dev):
        make_batches(translator.examples(pairs), recipe.batch_size)


def main() -> None:
    pairs, rows = made_pairs(max(CASES)[0]), []
    with TemporaryDirectory() as folder:
        for count, kind in CASES:
            write(path := Path(folder, f"pairs.{kind}"), pairs[:count])
            started = time.perf_counter()
            with watching_children() as sizes:
                subprocess.run([sys.executable, __file__, path], check=True)
            rows.append((f"{count:,}", kind, f"{time.perf_counter() - started:.0f}", f"{max(sizes) / 1e9:.2f}"))
            print(*rows[-1], sep="\t", flush=True)
    replace_table("large corpus", ("Pairs", "Format", "Seconds", "Peak, GB"), rows)


if __name__ == "__main__":
    prepare(sys.argv[1]) if sys.argv[1:] else main()

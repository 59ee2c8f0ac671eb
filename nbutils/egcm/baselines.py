"""Two correctors that need no training by gradient, for EGCM to be measured against."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import torch

from nbutils.bert import Bert, WordPiece
from nbutils.corpora import Spelling
from nbutils.corpora.confusion import ConfusionSets
from nbutils.egcm.reading import Reading
from nbutils.text.script import is_chinese


def _contexts(text: str, place: int) -> tuple[str, str]:
    """The character with its left neighbour, and with its right one."""
    return f"{text[max(0, place - 1) : place]}[{text[place]}]", f"[{text[place]}]{text[place + 1 : place + 2]}"


def lookup_table(train: Iterable[Spelling]) -> dict[str, str]:
    """The two-character contexts in which a character was corrected at least twice, and more often than not."""
    meant: defaultdict[str, Counter[str]] = defaultdict(Counter)
    slips: set[tuple[str, str]] = set()
    for pair in train:
        for place in range(len(pair.written)):
            for context in _contexts(pair.written, place):
                meant[context][pair.correct[place]] += 1
        slips.update(
            (context, pair.correct[place]) for place in pair.errors for context in _contexts(pair.written, place)
        )
    return {context: c for context, c in slips if meant[context][c] >= max(2, meant[context].total() // 2 + 1)}


def look_up(table: dict[str, str], text: str) -> str:
    return "".join(
        next((table[context] for context in _contexts(text, place) if context in table), character)
        for place, character in enumerate(text)
    )


@torch.no_grad()
def zero_shot(
    bert: Bert, tokenizer: WordPiece, confusions: ConfusionSets, text: str, reading: Reading, margin: float = 6.0
) -> str:
    """Take the likeliest character that sounds like the written one, if it leads that by `margin` nats."""
    mended = list(text)
    places = (reading.ranks > 1).nonzero()[:, 0].tolist()  # nothing leads the first guess
    for place, logits in zip(
        places, bert.word_logits(reading.blanked[places].to(next(bert.parameters()))), strict=True
    ):
        alike = [
            tokenizer.ids[c] for c in confusions.sound.get(text[place - 1], "") if is_chinese(c) and c in tokenizer.ids
        ]
        if alike and logits[alike].max() - logits[reading.tokens[place]] > margin:
            mended[place - 1] = tokenizer.tokens[alike[logits[alike].argmax()]]
    return "".join(mended)


def baseline_outputs(
    bert: Bert,
    tokenizer: WordPiece,
    train: Iterable[Spelling],
    confusions: ConfusionSets,
    texts: Sequence[str],
    readings: Sequence[Reading],
) -> dict[str, list[str]]:
    table = lookup_table(train)
    return {
        "copy the input": list(texts),
        "lookup table": [look_up(table, text) for text in texts],
        "zero-shot": [zero_shot(bert, tokenizer, confusions, *each) for each in zip(texts, readings, strict=True)],
    }

"""Fine-tuning on a labelled task: which words of a lower-cased sentence were written with a capital?"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.bert.data import IGNORE
from nbutils.bert.model import Bert
from nbutils.bert.wordpiece import SPECIALS, WordPiece, split_words
from nbutils.text import pad, split_sentences
from nbutils.training import TrainingSettings, fit

_BATCH_SIZE = 16
_LONGEST = 40  # tokens


class Tagged(NamedTuple):
    tokens: list[int]  # [CLS] sentence [SEP]
    # At a word's first piece, 1 for a capital and 0 for none; IGNORE elsewhere.
    tags: list[int]


def tag_capitals(sentence: str, tokenizer: WordPiece) -> Tagged:
    """The first word is not asked about, and nor is anything that has no case."""
    tagged, first = Tagged([tokenizer.cls], [IGNORE]), True
    for word in split_words(sentence, uncased=False):
        has_case = word[0].lower() != word[0].upper()
        tag = int(word[0].isupper()) if has_case and not first else IGNORE
        first = first and not has_case and word not in SPECIALS
        for place, token in enumerate(tokenizer.encode(word)):
            tagged.tokens.append(token)
            tagged.tags.append(IGNORE if place else tag)
    return Tagged([*tagged.tokens, tokenizer.sep], [*tagged.tags, IGNORE])


def capitals_task(documents: Sequence[str], tokenizer: WordPiece, count: int, seed: int = 0) -> list[Tagged]:
    """At most `count` different short sentences; none if they hold no capital to find, as in Chinese or text8."""
    sentences = list(dict.fromkeys(sentence for document in documents for sentence in split_sentences(document)))
    examples = []
    for sentence in random.Random(seed).sample(sentences, len(sentences)):
        if len((tagged := tag_capitals(sentence[:1000], tokenizer)).tokens) <= _LONGEST and 0 in tagged.tags:
            examples.append(tagged)
        if len(examples) == count:
            break
    return examples if any(1 in example.tags for example in examples) else []


def f1_score(guesses: Tensor, tags: Tensor) -> float:
    """The harmonic mean of precision and recall for the tag 1, in per cent."""
    guessed, true = (guesses == 1) & (tags != IGNORE), tags == 1
    return 200 * int((guessed & true).sum()) / max(1, int(guessed.sum() + true.sum()))


def lookup_f1(train: Sequence[Tagged], held_out: Sequence[Tagged]) -> float:
    """With no network: guess a capital where the labelled sentences mostly gave that first piece one."""
    seen = Counter(pair for example in train for pair in zip(*example, strict=True))
    guesses = [int(seen[token, 1] > seen[token, 0]) for example in held_out for token in example.tokens]
    return f1_score(
        torch.tensor(guesses),
        torch.tensor([tag for example in held_out for tag in example.tags]),
    )


class Tagger(nn.Module):
    """A copy of a BERT, with one new layer on each token's vector.

    [batch, length] -> [batch, length, 2]
    """

    def __init__(self, bert: Bert) -> None:
        super().__init__()
        self.bert = deepcopy(bert)
        self.output = nn.Linear(bert.settings.width, 2)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.output(self.bert(tokens, segments=torch.zeros_like(tokens)))


def fine_tune(
    bert: Bert,
    train: Sequence[Tagged],
    held_out: Sequence[Tagged],
    settings: TrainingSettings,
    seed: int = 0,
    build: Callable[[Bert], nn.Module] = Tagger,
) -> float:
    """Train every weight of a copy of `bert`, and return its F1 on `held_out` after the last step."""
    torch.manual_seed(seed)
    device = next(bert.parameters()).device
    model = build(bert).to(device)

    def batched(examples: Sequence[Tagged]) -> list[tuple[Tensor, Tensor]]:
        groups = (examples[start : start + _BATCH_SIZE] for start in range(0, len(examples), _BATCH_SIZE))
        return [(pad([e.tokens for e in group], device), _pad_tags(group).to(device)) for group in groups]

    fit(
        model,
        settings,
        batches=lambda epoch: batched(random.Random(seed * 100_003 + epoch).sample(train, len(train))),
        loss_function=lambda model, batch: F.cross_entropy(model(batch[0]).transpose(1, 2), batch[1]),
    )
    with torch.no_grad():
        results = [(model(tokens).argmax(dim=-1).flatten(), tags.flatten()) for tokens, tags in batched(held_out)]
    return f1_score(*map(torch.cat, zip(*results, strict=True)))


def _pad_tags(examples: Sequence[Tagged]) -> Tensor:
    rows = [torch.tensor(example.tags) for example in examples]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=IGNORE)

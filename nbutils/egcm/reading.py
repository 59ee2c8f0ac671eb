"""All that the frozen BERT has to say about a sentence. It is nearly all of the cost, so it can be cached."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nbutils.bert import Bert, WordPiece
from nbutils.egcm.detection import STRIDE, character_ids, guidance, masked_states, ranks_from, read_rows
from nbutils.errors import CourseError
from nbutils.files import cache_folder
from nbutils.training.formats import fingerprint
from nbutils.training.tensor_files import read_tensors, write_tensors

_SHARD = 256  # sentences in a file; an interrupted run loses at most one


class Reading(NamedTuple):
    """Of one sentence, or with a batch dimension in front."""

    tokens: Tensor  # [length]
    ranks: Tensor  # the detector's: [length]
    states: Tensor  # Encoder_s, which reads the sentence as written: [length, BERT's width]
    blanked: Tensor  # the detector's state at each character while that one was masked: [length, BERT's width]


def read(bert: Bert, tokenizer: WordPiece, texts: Sequence[str]) -> list[Reading]:
    """States are kept in float16, which halves the memory."""
    rows = [character_ids(text, tokenizer) for text in texts]
    states, blanked = dict(read_rows(bert, rows)), [each.half() for each in masked_states(bert, tokenizer, texts)]
    return [
        Reading(tokens, ranks_from(bert, tokenizer, tokens, blanked[n]), states[n].half(), blanked[n])
        for n, tokens in enumerate(rows)
    ]


def cached_read(bert: Bert, tokenizer: WordPiece, texts: Sequence[str], name: str) -> list[Reading]:
    """`read`, through the user's cache folder. `name` is that of a pre-trained model, whose weights never change."""
    readings: list[Reading] = []
    for start in range(0, len(texts), _SHARD):
        shard = list(texts[start : start + _SHARD])
        path = cache_folder() / "readings" / f"{fingerprint([name, STRIDE, shard])[:32]}.safetensors"
        try:
            joined = read_tensors(path)[0]
        except (CourseError, OSError):
            columns = zip(*read(bert, tokenizer, shard), strict=True)
            joined = dict(zip(Reading._fields, map(torch.cat, columns), strict=True))
            with suppress(OSError):  # a full or read-only cache costs only time
                write_tensors(path, joined, name)
        lengths = [len(text) + 2 for text in shard]
        readings += map(Reading, *(joined[field].split(lengths) for field in Reading._fields))
    return readings


def stack(readings: Sequence[Reading], device: torch.device | str = "cpu") -> Reading:
    """A padded batch."""
    tokens, ranks, states, blanked = (
        pad_sequence(list(column), batch_first=True).to(device) for column in zip(*readings, strict=True)
    )
    return Reading(tokens, ranks, states.float(), blanked.float())


def hide_suspects(bert: Bert, tokenizer: WordPiece, readings: Sequence[Reading], k: int) -> list[Reading]:
    """For an experiment: Encoder_s reads the GFI, and so never sees what was written at a suspect."""
    states = dict(read_rows(bert, [guidance(each.tokens, each.ranks, k, tokenizer.mask)[1] for each in readings]))
    return [each._replace(states=states[n].half()) for n, each in enumerate(readings)]

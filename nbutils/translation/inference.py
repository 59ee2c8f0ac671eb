"""A network with its two tokenizers: text in, text out, and to and from a checkpoint."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from nbutils.corpora import Pair
from nbutils.errors import CourseError
from nbutils.text import EOS, SOS, UNK, Example, Tokenizer, pad, split_sentences
from nbutils.text.batching import by_length
from nbutils.text.normalise import has_letters_of
from nbutils.training import read_checkpoint, save_checkpoint
from nbutils.training.checkpoints import shipped_folder
from nbutils.transformer import TransformerSettings
from nbutils.translation.data import source_language
from nbutils.translation.decoding import beam_search, greedy_cached
from nbutils.translation.model import Seq2Seq
from nbutils.waiting import tracked

Search = Callable[[Seq2Seq, Tensor], list[list[int]]]  # from a padded batch of sources, the ids of each translation
Build = Callable[[int, int, TransformerSettings], Seq2Seq]  # from the two vocabularies' sizes
MAX_BEAM = 64
_TOKENS_PER_BATCH = 4096


def shipped_checkpoint(to: str = "en") -> Path:
    return shipped_folder(f"{source_language(to)}-{to}")


@dataclass(frozen=True, eq=False)
class Translator:
    model: Seq2Seq
    source: Tokenizer
    target: Tokenizer

    @classmethod
    def load(cls, folder: Path | str, device: torch.device | str = "cpu", build: Build = Seq2Seq) -> Self:
        """Read a checkpoint into a model made by `build`, which may be a lesson's own class."""
        stored = read_checkpoint(folder, "translator")
        source, target = (Tokenizer.from_json(stored.vocabulary[side]) for side in ("source", "target"))
        model = build(len(source), len(target), stored.model_settings(TransformerSettings))
        return cls(stored.load_into(model, device), source, target)

    def save(self, folder: Path | str, notes: dict[str, Any] | None = None) -> None:
        settings = {"to": self.target.language, "model": asdict(self.model.settings)} | (notes or {})
        vocabulary = {"source": self.source.to_json(), "target": self.target.to_json()}
        save_checkpoint(Path(folder), "translator", self.model, settings, vocabulary)

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    def sides(self, pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
        """The pairs' source sentences and their references."""
        return [getattr(p, self.source.language) for p in pairs], [getattr(p, self.target.language) for p in pairs]

    def examples(self, pairs: Sequence[Pair]) -> list[Example]:
        """(source ids, target ids) of each pair that fits the model's position table."""
        sources, targets = self.sides(pairs)
        sides = zip(tracked(sources, "Tokenizing"), targets, strict=True)
        encoded = ((self.source.encode(source), self.target.encode(target)) for source, target in sides)
        return [example for example in encoded if max(map(len, example)) <= self.model.settings.max_length]

    def unknown(self, text: str) -> list[str]:
        """The tokens of `text` that the model reads as <unk>."""
        return [token for token in self.source.split(text) if self.source.vocabulary.ids.get(token, UNK) == UNK]

    def translate(self, lines: Iterable[str], beam: int = 5, search: Search | None = None) -> list[str]:
        """One line out for each line in, sentence by sentence. `search` replaces the beam search.

        A sentence with no letter of the source language, such as "42" or an emoji, is passed through.
        """
        if isinstance(lines, str):
            raise CourseError("translate takes a list of lines: write translate([text]).")
        if not 1 <= beam <= MAX_BEAM:
            raise CourseError(f"The beam must be from 1 to {MAX_BEAM}, not {beam}.")
        search = search or (greedy_cached if beam == 1 else partial(beam_search, beam=beam))
        paragraphs = [[(s, self._pieces(s)) for s in split_sentences(line)] for line in lines]
        sources = [piece for paragraph in paragraphs for _, pieces in paragraph for piece in pieces]
        written = iter(self.run(search, sources, _TOKENS_PER_BATCH // beam))
        space = " " if self.target.language == "en" else ""
        return [
            space.join(
                space.join(self.target.decode(next(written)) for _ in pieces) if pieces else " ".join(sentence.split())
                for sentence, pieces in paragraph
            )
            for paragraph in paragraphs
        ]

    def run(
        self, search: Search, sources: Sequence[list[int]], tokens_per_batch: int = _TOKENS_PER_BATCH
    ) -> list[list[int]]:
        """Apply `search` to batches of like length, and return its results in the order of `sources`."""
        self.model.eval()
        results: dict[int, list[int]] = {}
        for batch in by_length(list(map(len, sources)), tokens_per_batch):
            written = search(self.model, pad([sources[index] for index in batch], self.device))
            results.update(zip(batch, written, strict=True))
        return [results[index] for index in range(len(sources))]

    def _pieces(self, sentence: str) -> list[list[int]]:
        """The sentence's ids, cut at commas where it would overflow the position table."""
        if not has_letters_of(self.source.language, sentence):
            return []
        ids, room = self.source.encode(sentence)[1:-1], self.model.settings.max_length - 2
        comma, pieces, start = self.source.vocabulary.ids.get(","), [], 0
        while start < len(ids):
            piece = ids[start : start + room]
            if start + room < len(ids) and comma in piece:
                piece = piece[: len(piece) - piece[::-1].index(comma)]
            pieces.append([SOS, *piece, EOS])
            start += len(piece)
        return pieces

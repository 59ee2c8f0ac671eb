"""A network with its two tokenizers: text in, text out, and to and from a checkpoint."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from nbutils.corpora import Pair
from nbutils.errors import CourseError
from nbutils.text import EOS, SOS, UNK, Example, Tokenizer, pad
from nbutils.text.batching import by_length
from nbutils.text.normalise import has_letters_of
from nbutils.training import read_checkpoint, save_checkpoint
from nbutils.training.checkpoints import shipped_folder
from nbutils.transformer import TransformerSettings
from nbutils.translation.constrained import search_with_marks
from nbutils.translation.copying import MARKS, hide, reveal
from nbutils.translation.data import as_seen, source_language
from nbutils.translation.decoding import beam_search, greedy_cached
from nbutils.translation.model import Seq2Seq
from nbutils.translation.pieces import cut, join
from nbutils.translation.stock import builder_record, gives_recorded_logits, is_patched, own_classes
from nbutils.waiting import tracked

Search = Callable[[Seq2Seq, Tensor], list[list[int]]]  # from a padded batch of sources, the ids of each translation
Build = Callable[[int, int, TransformerSettings], Seq2Seq]  # from the two vocabularies' sizes
_Part = tuple[str, dict[str, str], list[list[int]]]  # of a sentence: with marks, what they stand for, and as ids
MAX_BEAM = 64
_TOKENS_PER_BATCH = 4096


def shipped_checkpoint(to: str = "en") -> Path:
    """The model that the lessons study. The commands use a better one: see `find_checkpoint`."""
    return shipped_folder(f"{source_language(to)}-{to}")


def find_checkpoint(model: Path | str = "shipped", to: str | None = None) -> Path:
    """The folder that a command's `--model` or `--from` means. With `to`, it must translate into that language.

    "shipped" is the lessons' model trained further, until it knows more words and has learned to copy.
    """
    if str(model) == "shipped" and not Path("shipped", "settings.json").is_file():
        return shipped_folder(f"{shipped_checkpoint(to or 'en').name}-2")
    folder = Path(model).expanduser()
    if to not in (None, found := read_checkpoint(folder, "translator").vocabulary["target"]["language"]):
        raise CourseError(f"The model in {model} translates to {found}, not to {to}.")
    return folder


@dataclass(frozen=True, eq=False)
class Translator:
    model: Seq2Seq
    source: Tokenizer
    target: Tokenizer
    credit: str = ""  # for all that it had been trained on when it was loaded

    @classmethod
    def load(cls, folder: Path | str, device: torch.device | str = "cpu", build: Build = Seq2Seq) -> Self:
        """Read a checkpoint into a model made by `build`. A changed architecture needs the one that made it."""
        stored = read_checkpoint(folder, "translator")
        source, target = (Tokenizer.from_json(stored.vocabulary[side]) for side in ("source", "target"))
        sizes, own = (len(source), len(target)), stored.builder
        classes = f" ({', '.join(own['classes'])})" if own and own["classes"] else ""
        if own and build is Seq2Seq and not is_patched():
            raise CourseError(
                f"{folder} holds a changed architecture{classes}, which needs its builder: "
                "load it in Python, with Translator.load(folder, build=…)."
            )
        model = stored.load_into(build(*sizes, stored.model_settings(TransformerSettings)), device)
        if own and not gives_recorded_logits(model, sizes, own):
            raise CourseError(
                f"This builder does not make the model that was saved in {folder}{classes}: its logits differ."
            )
        data = stored.settings.get("data")
        return cls(model, source, target, str(data.get("credit", "")) if isinstance(data, dict) else "")

    def save(self, folder: Path | str, notes: dict[str, Any] | None = None) -> None:
        settings: dict[str, Any] = {"to": self.target.language, "model": asdict(self.model.settings)}
        settings |= ({"data": {"credit": self.credit}} if self.credit else {}) | (notes or {})
        own = builder_record(self.model, (len(self.source), len(self.target)))
        settings |= {"own_classes": own_classes(self.model), "needs_builder": bool(own)}
        vocabulary = {"source": self.source.to_json(), "target": self.target.to_json()}
        save_checkpoint(Path(folder), "translator", self.model, settings, vocabulary, own)

    @property
    def copies(self) -> bool:
        """Whether it has learned the marks that stand for numbers, addresses and names."""
        return all(mark in side.vocabulary.ids for side in (self.source, self.target) for mark in MARKS)

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    def sides(self, pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
        """The pairs' source sentences and their references."""
        return [getattr(p, self.source.language) for p in pairs], [getattr(p, self.target.language) for p in pairs]

    def examples(self, pairs: Sequence[Pair]) -> list[Example]:
        """(source ids, target ids) of each pair that fits the model's position table."""
        sources, targets = self.sides(as_seen(pairs, self.source) if self.copies else pairs)
        sides = zip(tracked(sources, "Tokenizing"), targets, strict=True)
        encoded = ((self.source.encode(source), self.target.encode(target)) for source, target in sides)
        return [example for example in encoded if max(map(len, example)) <= self.model.settings.max_length]

    def unknown(self, text: str) -> list[str]:
        """The tokens of `text` that the model reads as <unk>."""
        tokens = (token for shown, _ in self._hidden(text) for token in self.source.split(shown))
        return [token for token in tokens if self.source.vocabulary.ids.get(token, UNK) == UNK]

    def translate(self, lines: Iterable[str], beam: int = 5, search: Search | None = None) -> list[str]:
        """One line out for each line in, sentence by sentence. `search` replaces the beam search.

        A sentence with no letter of the source language, such as "42" or an emoji, is passed through.
        """
        if isinstance(lines, str):
            raise CourseError("translate takes a list of lines: write translate([text]).")
        if not 1 <= beam <= MAX_BEAM:
            raise CourseError(f"The beam must be from 1 to {MAX_BEAM}, not {beam}.")
        insist = search is None  # a caller's own search is never overruled
        search = search or (greedy_cached if beam == 1 else partial(beam_search, beam=beam))
        paragraphs = [list(cut(line, self.source.language)) for line in lines]
        parts = {piece.text: self._parts(piece.text) for paragraph in paragraphs for piece in paragraph}
        sources = [ids for sentence in parts.values() for *_, rows in sentence for ids in rows]
        written = iter(self.run(search, sources, _TOKENS_PER_BATCH // beam))
        done = {text: self._written(text, sentence, written, insist) for text, sentence in parts.items()}
        language, casing = self.target.language, self.target.casing
        return [join(pieces, [done[piece.text] for piece in pieces], language, casing) for pieces in paragraphs]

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

    def _hidden(self, text: str) -> Iterable[tuple[str, dict[str, str]]]:
        return hide(text, self.source.language, self.source.casing) if self.copies else [(text, {})]

    def _parts(self, sentence: str) -> list[_Part]:
        hidden = list(self._hidden(sentence))
        worth_it = has_letters_of(self.source.language, "".join(shown for shown, _ in hidden))
        return [(shown, copies, self._rows(shown) if worth_it else []) for shown, copies in hidden]

    def _written(self, sentence: str, parts: list[_Part], written: Iterator[list[int]], insist: bool) -> str:
        """With `insist`, a lost mark is searched for. What is still left out is put in brackets at the end."""
        space, texts = " " * (self.target.language == "en"), []
        for shown, copies, rows in parts:
            text = space.join(self.target.decode(next(written)) for _ in rows) if rows else " ".join(shown.split())
            if insist and len(rows) == 1 and any(text.count(mark) != 1 for mark in copies):
                text = self._with_marks(rows[0], copies) or text
            text, lost = reveal(text, copies) if self.copies else (text, [])
            texts.append(text + "".join(f"{space}[{copy}]" for copy in lost))
        return space.join(texts).strip() or f"[{sentence}]"

    def _with_marks(self, source: list[int], marks: Iterable[str]) -> str:
        ids = self.target.vocabulary.ids
        spellings = [[ids[token] for token in (mark, f"▁{mark}") if token in ids] for mark in marks]
        return self.target.decode(search_with_marks(self.model, pad([source], self.device), spellings) or [])

    def _rows(self, sentence: str) -> list[list[int]]:
        """The sentence's ids, cut at commas where it would overflow the position table."""
        ids, room = self.source.encode(sentence)[1:-1], self.model.settings.max_length - 2
        comma, pieces, start = self.source.vocabulary.ids.get(","), [], 0
        while start < len(ids):
            piece = ids[start : start + room]
            if start + room < len(ids) and comma in piece:
                piece = piece[: len(piece) - piece[::-1].index(comma)]
            pieces.append([SOS, *piece, EOS])
            start += len(piece)
        return pieces

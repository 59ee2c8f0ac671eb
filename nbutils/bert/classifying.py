"""Making, training, saving and using a classifier."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.bert.classifier import Classifier, fit_probe, tuned_part
from nbutils.bert.model import Bert
from nbutils.bert.recipes import ClassifierRecipe, ClassifierSettings
from nbutils.bert.released import load_released
from nbutils.bert.wordpiece import WordPiece
from nbutils.corpora import LabelledTexts
from nbutils.readers.labelled_files import Labelled
from nbutils.text import pad
from nbutils.text.batching import by_length
from nbutils.training import Epoch, History, read_checkpoint, save_checkpoint, train_by_recipe
from nbutils.training.loop import claim_folder
from nbutils.training.runs import Model
from nbutils.transformer.layers import FeedForward

_SYSTEM = "classifier"
_SHORT = 128  # tokens. Longer texts come fewer to a batch, which bounds its memory.
Track = Callable[[list[Any]], Iterable[Any]]  # wraps the batches in a progress bar


@dataclass
class TextClassifier:
    """From texts to labels."""

    model: Classifier
    tokenizer: WordPiece
    classes: list[str]
    settings: ClassifierSettings

    @classmethod
    def new(
        cls,
        bert: Bert,
        tokenizer: WordPiece,
        classes: list[str],
        settings: ClassifierSettings,
        build: Callable[[Bert, int], Classifier] = Classifier,
        remember: bool = True,
    ) -> Self:
        """With an untrained head. It holds copies of the layers to be tuned, so `bert` never changes."""
        model = build(tuned_part(bert, settings.tuned_layers, remember), len(classes))
        for module in model.modules():
            for part in module.modules() if isinstance(module, FeedForward) else ():
                if isinstance(part, nn.Dropout):  # by its type, since a learner's piece may call it anything
                    part.p = 0.0  # Google's BERT has none there
        model.head.to(next(bert.parameters()).device)
        settings = settings.but(max_length=min(settings.max_length, bert.settings.max_length))
        # The Chinese vocabulary has no capital letters either, and would read "NBA" as [UNK].
        return cls(model.eval(), WordPiece(tokenizer.tokens, uncased=True), classes, settings)

    @classmethod
    def load(cls, folder: Path | str, device: torch.device | str = "cpu") -> Self:
        stored = read_checkpoint(Path(folder).expanduser(), _SYSTEM)
        settings = stored.model_settings(ClassifierSettings)
        loaded = cls.new(*load_released(settings.bert, device), stored.vocabulary["labels"], settings, remember=False)
        stored.load_into(loaded.model, device)
        return loaded

    def encode(self, text: str) -> list[int]:
        """[CLS] text [SEP]. A long text loses its end; one that spells out [PAD] has an unknown word there."""
        ids = self.tokenizer.encode(text)[: self.settings.max_length - 2]
        return [self.tokenizer.cls, *(number or self.tokenizer.unknown for number in ids), self.tokenizer.sep]

    def count_cut(self, texts: Iterable[str]) -> int:
        return sum(len(self.tokenizer.split(text)) > self.settings.max_length - 2 for text in texts)

    def batches(self, texts: Sequence[str], size: int = 16) -> list[tuple[list[int], Tensor]]:
        """Texts of like length together: their places in `texts`, and their tokens."""
        encoded = list(map(self.encode, texts))
        order = sorted(range(len(texts)), key=lambda place: len(encoded[place]))
        groups = by_length([max(_SHORT, len(encoded[place])) for place in order], size * _SHORT)
        places = [[order[rank] for rank in group] for group in groups]
        return [(rows, pad([encoded[row] for row in rows], self.model.head.weight.device)) for rows in places]

    @torch.no_grad()
    def _each(self, compute: Callable[[Tensor], Tensor], texts: Sequence[str], size: int, track: Track) -> Tensor:
        self.model.eval()
        results: dict[int, Tensor] = {}
        for rows, tokens in track(self.batches(texts, size)):
            results.update(zip(rows, compute(tokens).cpu(), strict=True))
        return torch.stack([results[row] for row in range(len(texts))])

    def logits(self, texts: Sequence[str]) -> Tensor:
        """[texts, classes], on the CPU."""
        return self._each(self.model, texts, 16, iter) if texts else torch.zeros(0, len(self.classes))

    def predict(self, texts: Sequence[str]) -> list[tuple[str, float]]:
        """Each text's likeliest label, and its probability."""
        highest, numbers = self.logits(texts).softmax(dim=-1).max(dim=-1)
        return [(self.classes[n], p) for n, p in zip(numbers.tolist(), highest.tolist(), strict=True)]

    def labels(self, examples: Sequence[Labelled]) -> Tensor:
        numbers = {label: number for number, label in enumerate(self.classes)}
        return torch.tensor([numbers[example.label] for example in examples])

    def confusions(self, examples: Sequence[Labelled]) -> Tensor:
        """[true class, chosen class]"""
        chosen = self.logits([example.text for example in examples]).argmax(dim=-1)
        return confusion_matrix(self.labels(examples), chosen, len(self.classes))

    def probe(self, examples: Sequence[Labelled], size: int = 16, track: Track = iter) -> None:
        """Train the head alone, on BERT's vectors as they are."""
        features = self._each(self.model.features, [example.text for example in examples], size, track)
        self.model.head.load_state_dict(fit_probe(features, self.labels(examples), len(self.classes)).state_dict())

    def within(self, examples: Sequence[Labelled], tokens: int) -> list[Labelled]:
        """The first examples, of so many tokens in all; but at least one for each class."""
        for count, example in enumerate(examples):
            if (tokens := tokens - len(self.encode(example.text))) < 0 and count >= len(self.classes):
                return list(examples[:count])
        return list(examples)


def train_classifier(
    classifier: TextClassifier,
    corpus: LabelledTexts,
    recipe: ClassifierRecipe,
    *,
    folder: Path | str | None = None,
    resume: bool = False,
    track: Track = iter,
    **options: Any,
) -> History:
    """Fit the head as a probe, and then fine-tune it with the layers below.

    The weights with the lowest loss on `corpus.dev` are kept, or if that is empty, the last. `options` go to `fit`.
    """
    folder = None if folder is None else Path(folder)
    train, dev = classifier.within(corpus.train, recipe.max_tokens), corpus.dev
    labels, batches = classifier.labels(train), classifier.batches([text for text, _ in train], recipe.batch_size)
    # A run that was stopped while BERT was reading left an empty folder, and begins again.
    resume = resume and not (folder and folder.is_dir() and all(p.name.startswith(".") for p in folder.iterdir()))
    if not resume:
        with ExitStack() as claim:
            if folder:
                claim_folder(folder, False, claim)
            classifier.probe(train, recipe.batch_size, track)

    def shuffled(epoch: Epoch) -> list[tuple[list[int], Tensor]]:
        return random.Random(epoch.seed).sample(batches, len(batches))

    def loss(model: nn.Module, batch: tuple[list[int], Tensor]) -> Tensor:
        rows, tokens = batch
        return F.cross_entropy(model(tokens), labels[rows].to(tokens.device))

    def evaluate(model: nn.Module) -> float:
        return F.cross_entropy(classifier.logits([text for text, _ in dev]), classifier.labels(dev)).item()

    model = classifier.model
    vars(model)["settings"] = classifier.settings  # a run records them, and a lesson's own class has none
    return train_by_recipe(
        cast(Model, model),
        recipe,
        corpus=corpus,
        data=[train, dev],
        sizes={"train": len(train), "dev": len(dev)},
        steps_per_pass=len(batches),
        batches=shuffled,
        loss_function=loss,
        evaluate=evaluate if dev else None,
        save=lambda path, notes: save_checkpoint(path, _SYSTEM, model, notes, {"labels": classifier.classes}),
        folder=folder,
        resume=resume,
        **options,
    )


def confusion_matrix(labels: Tensor, chosen: Tensor, classes: int) -> Tensor:
    return (labels * classes + chosen).bincount(minlength=classes**2).view(classes, classes)


def class_scores(confusions: Tensor) -> dict[str, float]:
    """Accuracy and macro-F1, in per cent. A class that is neither there nor chosen has no F1 to count."""
    right, involved = confusions.diagonal(), confusions.sum(dim=0) + confusions.sum(dim=1)
    f1 = 2 * right[involved > 0] / involved[involved > 0]
    return {"accuracy": 100 * (right.sum() / confusions.sum()).item(), "macro_f1": 100 * f1.mean().item()}


def ngram_confusions(train: Sequence[Labelled], held_out: Sequence[Labelled], classes: list[str]) -> Tensor:
    """With no BERT: logistic regression on which characters, and which pairs of them, a text holds."""
    texts = [text.lower() for text, _ in [*train, *held_out]]
    grams = [{text[start : start + n] for n in (1, 2) for start in range(len(text))} for text in texts]
    counts = Counter(gram for found in grams[: len(train)] for gram in found)
    columns = {gram: column for column, gram in enumerate(sorted(counts))}
    rarity = (len(train) / torch.tensor([counts[gram] for gram in columns])).log() + 1
    features = torch.zeros(len(texts), len(columns))
    for row, found in enumerate(grams):
        features[row, [columns[gram] for gram in found if gram in columns]] = 1
    features = F.normalize(features * rarity)
    labels = torch.tensor([classes.index(label) for _, label in [*train, *held_out]])
    head = fit_probe(features[: len(train)], labels[: len(train)], len(classes))
    return confusion_matrix(labels[len(train) :], head(features[len(train) :]).argmax(dim=-1), len(classes))

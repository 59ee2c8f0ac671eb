"""The command that trains a classifier. Heavy imports stay inside it, so that --help is quick."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from nbutils.errors import CourseError, log
from nbutils.tools.options import Encoding
from nbutils.tools.projects import parsed_settings

if TYPE_CHECKING:
    from torch import Tensor

_CONFUSIONS_SHOWN = 20


def train(
    data: Annotated[str, Option(help="A table of texts and labels; or sib200, or sib200-en.", show_default=False)],
    out: Annotated[Path, Option(help="A new checkpoint folder.", show_default=False)],
    text: Annotated[str | None, Option(metavar="COLUMN", help="Its name or number.", show_default="text")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="Likewise.", show_default="label, or category")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the unfinished run in --out.")] = False,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting, such as tuned_layers=all.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Fine-tune the top of a pre-trained BERT on a table in Chinese or English, and score it on a held-out part."""
    from tqdm import tqdm

    from nbutils.bert import TextClassifier, classifier_recipe, load_released, train_classifier
    from nbutils.corpora import load_labelled
    from nbutils.plots.progress import ProgressBar
    from nbutils.text.script import has_chinese
    from nbutils.training import choose_device

    settings, corpus = parsed_settings(changes or []), load_labelled(data, text, label)
    chinese = 2 * sum(has_chinese(example.text) for example in corpus.train) >= len(corpus.train)
    recipe = classifier_recipe("bert-base-chinese" if chinese else "bert-base-uncased")
    recipe = recipe.adjusted(settings.get("steps")).but(**settings)
    if not recipe.model.bert.startswith("bert-"):
        raise CourseError(f"The setting bert cannot be {recipe.model.bert!r}: try bert-base-chinese or -uncased.")
    classifier = TextClassifier.new(*load_released(recipe.model.bert, choose_device()), corpus.classes, recipe.model)

    used = classifier.within(corpus.train, recipe.max_tokens)
    log.warning(
        f"{recipe.model.bert}: {len(corpus.classes):,} classes, {len(used):,} texts to train on, "
        f"and {len(corpus.dev):,} held out."
    )
    if len(used) < len(corpus.train):
        log.warning(
            f"Left out {len(corpus.train) - len(used):,} more, to keep within {recipe.max_tokens:,} tokens: "
            "--set max_tokens=N takes more, and the time grows with it."
        )
    if cut := classifier.count_cut(example.text for example in used + corpus.dev):
        log.warning(f"Cut {cut:,} of the texts to their first {recipe.model.max_length} tokens.")

    given = [("data", data), ("text", text), ("label", label), ("encoding", encoding)]
    given += [("set", change) for change in changes or []]
    words = [word for name, value in given if value for word in (f"--{name}", value)]
    with ProgressBar("Fine-tuning") as bar:
        history = train_classifier(
            classifier,
            corpus,
            recipe,
            folder=out.expanduser(),
            resume=resume,
            command=shlex.join(["nbutils", "classifier", "train", *words]),
            track=lambda batches: tqdm(batches, "BERT reads the texts", unit="batch", mininterval=1),
            watch=bar,
        )
    if not history.finished:
        log.warning(f"Stopped at step {history.step} with a usable model: to go on, add --resume")
        raise typer.Exit(130)
    print(_report(classifier.confusions(corpus.dev), corpus.classes))


def _report(confusions: "Tensor", classes: list[str]) -> str:
    from nbutils.bert import class_scores

    scores, counts = class_scores(confusions), confusions.tolist()
    lines = [
        f"On {int(confusions.sum()):,} held-out texts: accuracy {scores['accuracy']:.1f}%, "
        f"macro-F1 {scores['macro_f1']:.1f}%",
        "",
        "texts  right  chosen  class",
    ]
    for number, (name, chosen) in enumerate(zip(classes, confusions.sum(dim=0).tolist(), strict=True)):
        lines.append(f"{sum(counts[number]):5}  {counts[number][number]:5}  {chosen:6}  {name}")
    wrong = [(n, classes[i], classes[j]) for i, row in enumerate(counts) for j, n in enumerate(row) if n and i != j]
    wrong.sort(key=lambda confusion: -confusion[0])
    lines += ["", "Confusions (true class -> chosen class):" if wrong else "Confusions: none"]
    lines += [f"{count:5}  {true} -> {chosen}" for count, true, chosen in wrong[:_CONFUSIONS_SHOWN]]
    if rest := wrong[_CONFUSIONS_SHOWN:]:
        lines.append(f"{sum(count for count, _, _ in rest):5}  in {len(rest):,} other ways")
    return "\n".join(lines)

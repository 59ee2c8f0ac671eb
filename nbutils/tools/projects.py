"""The commands of a project with the translator. Heavy imports stay inside them, so that --help is quick."""

import json
import logging
import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from nbutils.errors import CourseError, log
from nbutils.files import as_csv
from nbutils.tools.options import TO_HELP, Beam, Data, Encoding

if TYPE_CHECKING:
    from nbutils.corpora import Corpus


def train(
    context: typer.Context,
    data: Data = "auto",
    to: Annotated[str, Option(help=TO_HELP, show_default="en, or the parent's")] = "en",
    profile: Annotated[str, Option(help="quick, laptop, paper, or shipped: the long run.")] = "laptop",
    out: Annotated[Path | None, Option(help="A new checkpoint folder.", show_default="under runs")] = None,
    steps: Annotated[int | None, Option(min=1, help="How long to train.", show_default="the profile's")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the unfinished run in --out.")] = False,
    parent: Annotated[str | None, Option("--from", help="Go on from this model: shipped, or a folder.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For the first weights, the order and the dropout.")] = 0,
    learning_rate: Annotated[float | None, Option(min=1e-12, help="At its peak.", show_default="the profile's")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting of the recipe.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Train a translator, on several devices if torchrun starts it. Ctrl-C stops it with a usable model."""
    from nbutils.corpora import load_corpus
    from nbutils.plots.progress import ProgressBar
    from nbutils.training import new_run_folder
    from nbutils.training.distributed import process_group, rank
    from nbutils.translation import (
        Translator,
        find_checkpoint,
        new_translator,
        recipe_for,
        recipe_from,
        score,
        train_translator,
    )
    from nbutils.translation.data import source_language

    asked = getattr(context.get_parameter_source("to"), "name", "") == "COMMANDLINE"
    start = None if parent is None else find_checkpoint(parent, to if asked else None)
    ancestor = Translator.load(start) if start else None
    to = ancestor.target.language if ancestor else to
    recipe, direction = recipe_from(start, profile) if start else recipe_for(profile, to), f"{source_language(to)}-{to}"
    settings = parsed_settings(changes or [])
    recipe = recipe.adjusted(settings.get("steps")).but(**settings).adjusted(steps, learning_rate)
    if ancestor and "merges" in settings:
        raise CourseError("A model that goes on from another keeps its merges: leave out --set merges, or --from.")
    if resume and out is None:
        raise CourseError("--resume needs --out, the folder of the run to go on with.")
    with process_group(profile=profile) as device:
        if not (leader := rank() == 0):
            log.setLevel(logging.ERROR)
        folder, corpus = out or new_run_folder(f"{direction}-{profile}"), load_corpus(data)
        corpus = _as_it_began(corpus, data, folder) if resume else corpus
        translator = new_translator(corpus, recipe, to, seed, device, parent=ancestor)
        again = corpus.name if data in ("auto", "real") else data  # auto may find other data another day
        words = ["nbutils", "train", "--data", again, "--to", to, "--profile", profile]
        given = {"steps": steps, "from": parent, "seed": seed, "learning-rate": learning_rate, "encoding": encoding}
        words += [word for name, value in given.items() if value for word in (f"--{name}", str(value))]
        command = shlex.join(words + [word for change in changes or [] for word in ("--set", change)])
        with ProgressBar(f"{direction} on {corpus.name}") as bar:
            history = train_translator(
                translator, corpus, recipe, seed=seed, folder=folder, resume=resume, command=command, watch=bar
            )
    if not leader:
        return
    if not history.finished:
        log.warning(f"Stopped at step {history.step} with a usable model: to go on, add --resume --out {folder}")
        raise typer.Exit(130)
    sources, references = translator.sides(corpus.dev)
    bleu = score(translator.translate(sources), references, to).bleu
    log.warning(
        f"{history.step} steps in {history.seconds:.0f} s; dev loss {min(history.dev_losses):.3f}, dev BLEU {bleu:.1f}"
    )
    print(folder)


def _as_it_began(corpus: "Corpus", data: str, folder: Path) -> "Corpus":
    """The first release pooled IWSLT's official parts when it had no training files, and its runs still resume."""
    from nbutils.corpora.loading import pooled_corpus
    from nbutils.training.checkpoints import read_settings

    with suppress(CourseError, OSError, KeyError):
        if "marked_pairs" not in read_settings(folder)["recipe"] and (pooled := pooled_corpus(data)):
            log.warning("This run began with tst2013 among its training pairs, so do not score it on that set.")
            return pooled
    return corpus


def parsed_settings(changes: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, equals, value in (change.partition("=") for change in changes):
        if not equals:
            raise CourseError(f"--set needs NAME=VALUE, as in --set dropout=0.2, and not {name!r}.")
        settings[name := name.strip().replace("-", "_")] = value.strip()
        with suppress(ValueError):  # a word, such as gelu
            settings[name] = json.loads(value.lower())
        with suppress(ValueError):  # .5, which JSON lacks
            settings[name] = float(value) if isinstance(settings[name], str) else settings[name]
    return settings


def evaluate(
    path: Annotated[str, Argument(help="A file or folder, for all its pairs; a catalogue name, for its test part.")],
    other: Annotated[Path | None, Argument(help="The second of two aligned files.")] = None,
    model: Annotated[
        list[str] | None, Option(help="shipped, or a folder. Later ones are tested against the first.")
    ] = None,
    to: Annotated[str | None, Option(help=TO_HELP, show_default="en, or the models'")] = None,
    beam: Beam = 5,
    as_json: Annotated[bool, Option("--json", help="One object, or a list of them for several models.")] = False,
    as_table: Annotated[bool, Option("--csv", help="A row for each model, length and worst sentence.")] = False,
    encoding: Encoding = None,
) -> None:
    """Score translators by BLEU and chrF, with 95% intervals and a paired bootstrap test."""
    from nbutils import translation
    from nbutils.corpora import load_corpus, read_pairs
    from nbutils.corpora.loading import DATA_NAMES
    from nbutils.training import choose_device, read_checkpoint
    from nbutils.training.checkpoints import read_settings

    if as_json and as_table:
        raise CourseError("Choose --json or --csv, and not both.")
    if len(set(names := model or ["shipped"])) < len(names):
        raise CourseError("A model is named twice: give each --model once.")
    for name in names:  # so that shipped takes the direction of the others
        to = to or (
            None if name == "shipped" else read_checkpoint(Path(name).expanduser(), "translator").settings["to"]
        )
    folders, device = {name: translation.find_checkpoint(name, to) for name in names}, choose_device()
    translators = {name: translation.Translator.load(folder, device) for name, folder in folders.items()}
    pairs = load_corpus(path).test if path in DATA_NAMES and other is None else read_pairs(path, other)
    for name, folder in folders.items():
        if (
            path not in DATA_NAMES
            and (read_settings(folder).get("data") or {}).get("name") == Path(path).resolve().name
        ):
            log.warning(
                f"{name} was trained on data called {Path(path).name}: if this is the same, its scores are too high."
            )
    results = translation.evaluate(translators, pairs, beam)
    if as_json:
        print(json.dumps(results if len(results) > 1 else results[0], ensure_ascii=False, indent=1))
    else:
        print(_evaluation_csv(results) if as_table else _evaluation_text(results), end="")


def _evaluation_csv(results: list[dict[str, Any]]) -> str:
    rows = [
        {"model": result["model"], "part": part}
        | {key: value for key, value in row.items() if not isinstance(value, list)}
        for result in results
        for part, found in {"all": [result], "length": result["by_length"], "worst": result["worst"]}.items()
        for row in found
    ]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return as_csv([columns, *([row.get(column) for column in columns] for row in rows)]).replace("\r\n", "\n")


def _evaluation_text(results: list[dict[str, Any]]) -> str:
    def scores(result: dict[str, Any], metric: str) -> str:
        p_value = "" if result[f"{metric}_p"] is None else f" (p = {result[f'{metric}_p']:.3f})"
        return f"{result[metric]:5.1f} ± {result[f'{metric}_margin']:.1f}{p_value}".ljust(25)

    first, width = results[0], max(len("model"), *(len(result["model"]) for result in results))
    lines = [f"{first['pairs']:,} pairs into {first['to']}, with a beam of {first['beam']}", ""]
    lines += [f"{'model':{width}}   {'BLEU':25}chrF"]
    lines += [f"{each['model']:{width}}  {scores(each, 'bleu')}{scores(each, 'chrf')}".rstrip() for each in results]
    against = f"; p tests the difference from {first['model']}" * (len(results) > 1)
    lines += ["", f"± is a 95% interval over resampled sentences{against}."]
    lines += [f"BLEU: {first['bleu_signature']}", f"chrF: {first['chrf_signature']}"]
    for result in results:
        lines += ["", f"{result['model']}, by the source's {'characters' if first['to'] == 'en' else 'words'}:"]
        template = "{shortest:5} to {longest:<5}{pairs:6,} pairs   BLEU {bleu:5.1f}   chrF {chrf:5.1f}"
        lines += [*map(template.format_map, result["by_length"]), "", f"{result['model']}, its worst sentences:"]
        template = "  pair {pair}, chrF {chrf:.1f}: {source}\n    wanted: {reference}\n    wrote:  {output}"
        lines += map(template.format_map, result["worst"])
    return "\n".join(lines) + "\n"

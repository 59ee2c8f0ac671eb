"""A learner's kernel in the build edition: what passes runs and is kept, and nothing stops the lesson."""

import random
import runpy
import sys
from copy import deepcopy
from pathlib import Path

import pytest
import torch
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from nbutils import swapping, transformer, translation
from nbutils.course import exercises, guards
from nbutils.course.pieces import all_pieces, pieces_of
from nbutils.course.saved_pieces import save_section
from nbutils.transformer import masks
from nbutils.translation.stock import is_stock

START = """
import math, torch
from torch import nn
from nbutils import CourseError
from nbutils.course import check, check_piece, use_my_pieces
from nbutils.transformer import causal_mask, padding_mask, target_mask
use_my_pieces(globals(), "{}")
"""
CAUSAL = """
def causal_mask(length, device=None):
    places = torch.arange(length, device=device)  # 位置
    return {}

causal_mask = check_piece(causal_mask)
"""
RIGHT, WRONG = CAUSAL.format("places <= places[:, None]"), CAUSAL.format("places < places[:, None]")
FILES = [runpy.run_path(str(path)) for path in Path(__file__).with_name("answers").glob("*.py")]
ANSWERS = {name: versions for file in FILES for name, versions in file["RIGHT"].items()}
IMPORTS = "import math, torch\nimport torch.nn.functional as F\nfrom torch import nn"
SHIPPED, FILE = masks.causal_mask, Path("my_pieces.py")


def forget():
    for piece in all_pieces().values():
        swapping.swap(piece.right, piece.right)
    swapping._namespaces.clear()


@pytest.fixture
def kernel(tmp_path, monkeypatch, capsys):
    """Opens a lesson afresh. What it gives runs a cell, and gives its output; `.names` are the notebook's."""
    monkeypatch.chdir(tmp_path)
    all_pieces()
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))

    def run(cell):
        shell.run_cell(cell, store_history=True).raise_error()
        return capsys.readouterr().out

    def open_lesson(number):
        forget()
        shell.reset()
        run.names, run.opening = shell.user_ns, run(START.format(number))
        return run

    yield open_lesson
    forget()
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def test_a_passed_piece_runs_everywhere_and_a_wrong_one_gives_way(kernel):
    run = kernel("02")
    assert run(RIGHT).startswith("Correct") and "# 位置" in FILE.read_text("utf-8")
    assert transformer.causal_mask is masks.causal_mask is run.names["causal_mask"] is not SHIPPED
    saved = FILE.read_bytes()
    for cell, verdict in ((WRONG, "Not yet"), (CAUSAL.replace("return {}", "raise NotImplementedError"), "To do")):
        assert (said := run(cell)).startswith(verdict) and "goes on with the package's" in said
        assert masks.causal_mask is run.names["causal_mask"] is SHIPPED and FILE.read_bytes() == saved
    assert "the package's own" in run("check(causal_mask)")


def test_a_later_lesson_runs_it_with_its_helpers_and_says_so(kernel):
    run = kernel("02")
    run("import operator as op\nCALLS = []\ndef at_most(a, b):\n    CALLS.append(1)\n    return op.le(a, b)")
    run("print('a trial')\n" + CAUSAL.format("at_most(places, places[:, None])"))
    assert "trial" not in FILE.read_text("utf-8")
    assert "02 | 1 of 7 |  | attention_weights, padding_mask" in kernel("02").opening and masks.causal_mask is SHIPPED
    assert "02 | 1 of 7 | causal_mask |" in (run := kernel("04")).opening
    run("target_mask(torch.ones(1, 3))")
    assert run.names["causal_mask"].__globals__["CALLS"] == [1]


def test_a_piece_is_checked_with_the_packages_other_pieces(kernel):
    run = kernel("02")
    run("def causal_mask(length, device=None): return 1 / 0")
    both = (
        "def target_mask(tokens, pad=0): return padding_mask(tokens, pad) & causal_mask(tokens.size(1), tokens.device)"
    )
    assert "is saved" in run(both + "\ntarget_mask = check_piece(target_mask)") and "1 / 0" not in FILE.read_text(
        "utf-8"
    )


def test_an_edit_in_the_file_is_checked_again_and_never_lost(kernel):
    kernel("02")(RIGHT)
    text = FILE.read_text("utf-8")
    FILE.write_text(text.replace("位置", "mine"), "utf-8-sig", newline="\r\n")
    assert "fails" not in kernel("03").opening and masks.causal_mask is not SHIPPED
    for damage, cause in (("<", "diagonal"), ("<<<", "invalid syntax")):
        FILE.write_text(text.replace("<=", damage), "utf-8")
        assert cause in (said := kernel("03").opening) and "0 of 7" in said and masks.causal_mask is SHIPPED
    assert "The version that you edited" in kernel("02")(RIGHT) and FILE.read_text("utf-8") == text
    assert ["<<<" in path.read_text("utf-8") for path in Path("before-restore").iterdir()] == [True]


@pytest.mark.parametrize(("content", "cause"), [(b"# format_version: 2\n", "version 2"), ("好".encode("gbk"), "UTF-8")])
def test_a_file_that_cannot_be_read_is_left_alone(kernel, content, cause):
    FILE.write_bytes(content)
    assert cause in (run := kernel("03")).opening
    assert "NOT saved" in (said := run(RIGHT)) and cause in said and FILE.read_bytes() == content


def test_a_piece_that_needs_the_lessons_variables_is_not_saved(kernel):
    run = kernel("02")
    run("lesson = 0")
    assert "NOT saved" in run(CAUSAL.format("places + lesson <= places[:, None]")) and not FILE.exists()


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("while True: print('again' * 99)", "did not finish"),
        ("while True:\n        try: __import__('time').sleep(0.01)\n        except Exception: pass", "did not finish"),
        ("kept = []\n    while True: kept.append(torch.ones(10**6))", "GB of memory"),
        ("raise SystemExit", "SystemExit"),
        ("return causal_mask(length)", "RecursionError"),
        ("from nbutils.transformer import causal_mask as other\n    return other(length, device)", "package's own"),
        ("return nn.Transformer.generate_square_subsequent_mask(length, device) == 0", "forbids"),
    ],
)
def test_an_answer_that_runs_away_or_borrows_costs_only_itself(kernel, monkeypatch, body, told):
    monkeypatch.setattr(exercises, "LIVE_SECONDS", 0.2 if "finish" in told else 20)
    monkeypatch.setattr(guards, "_MOST_GROWTH", 10**8)
    said = kernel("02")(f"def causal_mask(length, device=None):\n    {body}\ncausal_mask = check_piece(causal_mask)")
    assert "Not yet" in said and told in said and len(said) < 3000 and masks.causal_mask is SHIPPED


def test_a_check_draws_none_of_the_lessons_random_numbers(kernel):
    run, before = kernel("02"), (random.getstate(), torch.get_rng_state())
    run(CAUSAL.format("places + 0 * torch.rand(1).item() * __import__('random').random() <= places[:, None]"))
    assert random.getstate() == before[0] and torch.equal(torch.get_rng_state(), before[1])


def test_a_default_argument_follows_a_swap():
    from nbutils.training import loop, step

    def holds(function):
        return function in [*(loop.fit.__defaults__ or ()), *(loop.fit.__kwdefaults__ or {}).values()]

    def train_step():
        pass

    swapping.swap(shipped := step.train_step, train_step)
    try:
        with swapping.originals():
            assert holds(shipped) and step.train_step is shipped
        assert holds(train_step) and step.train_step is train_step
    finally:
        swapping.swap(shipped, shipped)
    assert holds(shipped)


@pytest.mark.parametrize("version", [0, 1])
def test_a_learners_translator_trains_and_decodes_as_the_packages_and_opens_without_it(
    kernel, version, small_corpus, small_recipe
):
    """With every piece of lessons 01 to 05, from the same first weights."""
    recipe = small_recipe.adjusted(steps=4).but(dropout=0.0, token_dropout=0.0, embedding_dropout=0.0)
    sentences = [pair.zh for pair in small_corpus.dev[:4]]

    def train(folder):
        translator = translation.new_translator(small_corpus, recipe)
        translator.model.load_state_dict(first.setdefault("weights", deepcopy(translator.model.state_dict())))
        losses = translation.train_translator(translator, small_corpus, recipe, folder=folder).losses
        shipped = translation.Translator.load(translation.shipped_checkpoint("en"))
        return losses, shipped.translate(sentences, beam=3)

    first, ran = {}, set()
    losses, translations = train("packages")
    for name, piece in all_pieces().items():
        if piece.lesson <= "05":
            save_section(name, f"from {piece.right.__module__} import *\n{IMPORTS}\n{ANSWERS[name][version]}".strip())
    assert "fails" not in kernel("06").opening
    sys.setprofile(lambda frame, *_: ran.add(frame.f_code.co_filename))
    try:
        own_losses, own_translations = train("learners")
    finally:
        sys.setprofile(None)
    assert own_losses == pytest.approx(losses, abs=1e-3) and own_translations == translations
    needed = [*pieces_of("02"), *pieces_of("03"), *pieces_of("04"), "KeyValueCache", "beam_search", "pad"]
    unused = {name for name in needed if f"<{name} in my_pieces.py>" not in ran}
    assert unused <= {"causal_mask", *["split_heads", "join_heads", "KeyValueCache"] * version}  # they do without
    assert is_stock(model := translation.new_translator(small_corpus, recipe).model)  # so the cache serves it
    model.decoder.layers[0].feed_forward = torch.nn.Tanhshrink()
    assert not is_stock(model)
    forget()
    assert len(translation.Translator.load("learners").translate(sentences)) == 4

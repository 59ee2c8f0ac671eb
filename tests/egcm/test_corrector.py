from dataclasses import replace
from functools import partial

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from nbutils.corpora import Spelling
from nbutils.egcm import Corrector, new_corrector, prepare, read, recipe_for, sentence_scores, train_corrector
from nbutils.egcm.lines import in_own_script, windows
from nbutils.text.script import is_chinese, simplified_characters


def test_only_suspects_change(corrector, material):
    texts = [pair.written for pair in material.dev]
    readings = [material.readings[text] for text in texts]
    changed = [
        reading.ranks[place + 1]
        for text, output, reading in zip(texts, corrector.mend(texts, readings), readings, strict=True)
        for place in Spelling(text, output).errors
    ]
    assert changed and min(changed) > corrector.model.settings.k


def test_any_line_keeps_its_length_and_all_but_its_chinese(corrector):
    changed = []

    pieces = st.sampled_from(["我在学校看书", "他在學校喝茶", *"。“” \t😀İßＡ𠀀\u200b"]) | st.text(
        st.characters(), max_size=3
    )

    @given(st.lists(st.lists(pieces, max_size=8).map("".join), max_size=3))
    @example(["İß😀我在学校看书，他在學校喝茶\t𠀀"])
    def holds(lines):
        for line, output in zip(lines, corrector.correct(lines), strict=True):
            changed.extend(line[place] + output[place] for place in Spelling(line, output).errors)

    holds()
    assert changed and all(map(is_chinese, "".join(changed)))


def test_a_batch_gives_what_single_lines_give(corrector, starter):
    lines = [pair.written for pair in starter.dev[:10]] + ["", "我在学校看书" * 50]
    assert corrector.correct(lines) == [corrector.correct([line])[0] for line in lines] != lines


@given(st.text("我，。 \n", max_size=60))
def test_windows_join_to_the_line(line):
    assert "".join(windows(line, 7)) == line and max(map(len, windows(line, 7))) <= 7


def test_windows_end_with_a_sentence_or_else_a_clause():
    assert windows("一二。三，四五，六七八九十", 6) == ["一二。", "三，四五，", "六七八九十"]


@pytest.mark.parametrize(
    ("line", "corrected", "wanted"),
    [
        ("我門去學校", "我们去学校", "我們去學校"),
        ("我门去学校", "我们去学校", "我们去学校"),
        ("臺灣裏", "台湾里", "臺灣裏"),
    ],
)
def test_a_correction_is_written_in_the_lines_own_script(line, corrected, wanted):
    assert in_own_script(line, simplified_characters(line), corrected) == wanted


def test_training_helps_and_the_checkpoint_holds_only_what_was_trained(starter, stand_in, recipe, material, tmp_path):
    corrector, texts = new_corrector(*stand_in, starter, recipe), [pair.written for pair in material.dev]
    frozen, before = stand_in[0].embedding.tokens.weight.clone(), corrector.correct(texts)
    train_corrector(corrector, material, recipe.adjusted(60), folder=tmp_path / "run")
    after = corrector.correct(texts)
    assert sentence_scores(material.dev, after).f1 > sentence_scores(material.dev, before).f1
    assert torch.equal(frozen, stand_in[0].embedding.tokens.weight)
    assert Corrector.load(tmp_path / "run", released=stand_in).correct(texts) == after
    trained = sum(weight.numel() for weight in corrector.model.parameters())
    assert (tmp_path / "run" / "model.safetensors").stat().st_size < 2 * trained + 20_000


def test_a_resumed_run_ends_as_an_unbroken_one(starter, stand_in, recipe, material, tmp_path):
    whole, broken, resumed = (new_corrector(*stand_in, starter, recipe) for _ in range(3))
    train = partial(train_corrector, material=material, recipe=recipe.adjusted(6))
    train(whole)
    train(broken, folder=tmp_path / "run", stop_after=4)
    train(resumed, folder=tmp_path / "run", resume=True)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict())


def test_the_paper_recipe_trains_encoder_s_but_not_the_detector(starter, stand_in, tmp_path):
    recipe = replace(recipe_for("paper"), real=40, dev=8).with_model(width=16, feed_forward=16).adjusted(3, 1e-2)
    corrector, frozen = new_corrector(*stand_in, starter, recipe), stand_in[0].embedding.tokens.weight.clone()
    train_corrector(corrector, prepare(starter, recipe, partial(read, *stand_in)), recipe, folder=tmp_path / "run")
    loaded = Corrector.load(tmp_path / "run", released=stand_in)
    assert not torch.allclose(loaded.model.tuned.embedding.tokens.weight, frozen, atol=1e-3)
    assert torch.equal(stand_in[0].embedding.tokens.weight, frozen)

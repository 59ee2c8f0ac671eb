import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nbutils import CourseError
from nbutils.corpora import AlignedPair, Pair
from nbutils.text import pad
from nbutils.translation import Translator, shipped_checkpoint, true_links
from nbutils.translation.inspection import alignment_accuracy, record_attention, without_heads


def test_script_and_width_do_not_matter(shipped):
    plain, traditional, wide = shipped.translate(["我买了3本书。", "我買了3本書。", "\u3000我买了３本书。"])
    assert plain == traditional == wide and plain.startswith("I bought")


def test_a_paragraph_is_translated_sentence_by_sentence(shipped):
    sentences = ["我认识汤姆。", "你喜欢波士顿吗？"]
    assert shipped.translate(["".join(sentences)]) == [" ".join(shipped.translate(sentences))]
    assert shipped.translate(sentences) == ["I know Tom.", "Do you like Boston?"]


def test_into_chinese():
    assert Translator.load(shipped_checkpoint("zh")).translate(["ＤＯ you like Tom?"]) == ["你喜欢汤姆吗？"]


def test_lines_with_nothing_to_translate_pass_through(shipped):
    assert shipped.translate(["", "  ", "42", "🙂"]) == ["", "", "42", "🙂"]


def test_nothing_of_an_overlong_sentence_is_dropped(shipped):
    pieces = []

    def note(model, source):
        pieces.extend(row[row > 3].tolist() for row in source)
        return [[] for _ in source]

    text = "我喜欢猫，" * 100
    shipped.translate([text], search=note)
    assert sorted(sum(pieces, [])) == sorted(shipped.source.encode(text)[1:-1])
    assert max(map(len, pieces)) <= shipped.model.settings.max_length - 2


@settings(max_examples=20)
@given(st.lists(st.text(st.characters() | st.sampled_from("我爱𠀀。\u2028"), max_size=12), max_size=3))
def test_any_text_gives_one_clean_line_for_each_line(shipped, lines):
    outputs = shipped.translate(lines, beam=1)
    assert len(outputs) == len(lines)
    assert not any(mark in output for output in outputs for mark in ("\n", "<unk>", "<pad>"))


@pytest.mark.parametrize(("lines", "beam"), [("你好", 1), (["你好"], 0), (["你好"], 65)])
def test_bad_arguments(shipped, lines, beam):
    with pytest.raises(CourseError):
        shipped.translate(lines, beam)


def test_removing_a_head_equals_zeroing_its_output_columns():
    model, inputs = Translator.load(shipped_checkpoint()).model, (pad([[2, 50, 60, 3]]), pad([[2, 70]]))
    block, intact = model.decoder.layers[0].cross_attention, model(*inputs)
    with without_heads(block, [1]):
        removed = model(*inputs)
    assert torch.equal(model(*inputs), intact)
    size = model.settings.width // block.heads
    block.output.weight.data[:, size : 2 * size] = 0
    torch.testing.assert_close(removed, model(*inputs))


def test_recorded_maps_are_named_rightly(shipped):
    maps = record_attention(shipped.model, pad([[2, 50, 60, 3]]), pad([[2, 70]]))
    assert {kind: maps[kind].shape[-2:] for kind in maps} == {"cross": (2, 4), "encoder": (4, 4), "decoder": (2, 2)}


def test_alignment_by_hand(shipped):
    truth = true_links(
        shipped, AlignedPair(Pair("猫和狗", "Dog and cat"), ((range(1), range(8, 11)), (range(2, 3), range(3))))
    )
    assert truth.tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]
    assert alignment_accuracy(torch.tensor([[0.1, 0.2, 0.7], [1, 0, 0], [0.3, 0.6, 0.1]]), truth) == 0.5

import torch

from nbutils.plots import draw


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_the_picture_of_bleu_clips_its_matches():
    found = texts(draw.decoding.matches(["a"] * 5, ["a", "a", "b", "c"]))
    counts = [text for text in found if text.endswith("match")]
    assert counts == ["2 of 5 match", "1 of 4 match", "0 of 3 match", "0 of 2 match"]


def test_a_tree_puts_each_hypothesis_on_its_parents_side_whatever_its_rank():
    first = [(-1.0, ["<sos>", "a"]), (-2.0, ["<sos>", "b"])]
    second = [(-2.5, ["<sos>", "b", "c"]), (-3.0, ["<sos>", "a", "d"])]
    figure = draw.decoding.tree([first, second], 2, [], "")
    across = {text.get_text(): text.get_position()[0] for text in figure.axes[0].texts}
    assert across["a\n−1.00"] == across["d\n−3.00"] < across["b\n−2.00"] == across["c\n−2.50"]


def test_a_removed_head_leaves_the_other_heads_share():
    figure = draw.inspection.head_removal(torch.tensor([[2.0], [3.0]]), torch.tensor([[10.0, 20], [100, 200]]), 1)
    top = [text for text in figure.axes[0].texts if text.get_position()[1] == 6]
    assert [text.get_text() for text in top] == ["320", "640", "result", "20", "40", "result"]

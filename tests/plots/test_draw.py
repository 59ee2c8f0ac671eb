import pytest
import torch
from matplotlib.patches import FancyArrowPatch, Rectangle

from nbutils import CourseError
from nbutils.plots import draw
from nbutils.plots.draw.kit import number, tint


def places(figure):
    return {text.get_text(): text.get_position() for text in figure.axes[0].texts}


def test_a_cell_stands_beside_its_row_label_and_under_its_column_label():
    d = draw.Drawing()
    d.grid(3, 5, torch.tensor([[1.0, 2, 3], [4, 5, 6]]), rows=["a", "b"], columns=["x", "y", "z"], cell=(2, 1))
    at = places(d.finish("title"))
    assert at["6"] == (at["z"][0], at["b"][1]) and at["1"] == (at["x"][0], at["a"][1]) == (1, 5.5)
    with pytest.raises(CourseError, match="1 labels cannot name an axis of 2"):
        d.grid(0, 0, (2, 2), rows=["a"])


def test_only_hidden_cells_have_the_masks_colour():
    d = draw.Drawing()
    d.grid(0, 0, (2, 2), "attention", hidden=torch.tensor([[False, True], [False, False]]))
    cells = [patch for patch in d.axes.patches if isinstance(patch, Rectangle)]
    assert [cell.xy for cell in cells if cell.get_facecolor()[:3] == tint("mask", 0.9)] == [(0, 0)]


def test_a_token_in_a_grid_is_never_read_as_mathematics():
    d = draw.Drawing()
    d.grid(0, 0, [[r"$\nonsense$"]], rows=[r"$\rubbish$"], columns=[r"$\junk$"])
    assert not [text for text in d.axes.texts if text.get_parse_math()]


def test_the_figure_grows_to_hold_an_arrow_that_loops():
    d = draw.Drawing()
    box = d.block(0, 0, "block")
    d.arrow(box.top, (0, 3), (9, 3), (9, 0), box.right)
    axes = d.finish("").axes[0]
    assert axes.get_xlim()[1] > 9 and axes.get_ylim()[1] > 3
    assert sum(isinstance(patch, FancyArrowPatch) for patch in axes.patches) == 1


def test_numbers_are_short():
    assert [number(value) for value in (2.0, -1.754, -0.001, -0.0, 0.99999)] == ["2", "−1.75", "0.00", "0", "1"]


def test_the_drawn_attention_is_pytorchs():
    torch.manual_seed(0)
    q, k, v = torch.randn(2, 3), torch.randn(4, 3), torch.randn(4, 2)
    written = [text.get_text() for text in draw.attention.steps("ab", "wxyz", q, k, v, "").axes[0].texts]
    wanted = torch.nn.functional.scaled_dot_product_attention(q, k, v).flatten().tolist()
    assert written[-6:-2] == list(map(number, wanted))

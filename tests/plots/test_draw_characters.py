import torch

from nbutils.plots import draw


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_each_grid_of_the_losses_has_its_targets_over_their_costs():
    p = {(layer, ahead): torch.tensor([0.5, 0.125]) / 4 ** (layer - 1) for layer in (1, 2) for ahead in (1, 2)}
    written = " ".join(texts(draw.characters.losses("abcd", p)))
    assert "b c 1/2 1/8 1 3 mean 2 bits" in written and "c d 1/8 1/32 3 5 mean 4 bits" in written


def test_every_stride_scores_each_letter_but_the_first_once():
    written = "".join(texts(draw.characters.windows("abcde", 2, [1, 2])))
    assert written.startswith("ab" + "bc" + "bc" + "d" + "cd" + "e" + "stride 1: 3 passes" + "ab" + "bc" + "cd" + "de")


def test_a_strip_names_the_runs_that_its_mask_allows():
    byte = torch.arange(256)
    written = texts(draw.characters.byte_masks({"": (byte < 16) | (byte >= 240)}))
    assert [text for text in written if "–" in text] == ["00–0F", "F0–FF"]

"""The numbers that the prose of lessons 02 to 04 quotes, from PyTorch's own layer."""

import ast

import pytest
import torch

from nbutils.course import tiny
from nbutils.tools.notebooks import find_lessons, read_notebook
from nbutils.transformer import pytorch_twin
from nbutils.translation import TEXTBOOK, recipe_for


def cells(lesson, kind):
    return [cell.source for cell in read_notebook(find_lessons([lesson])[0]).cells if cell.cell_type == kind]


def spelt(vector):
    return "(" + ", ".join(f"{value:.2f}" for value in vector.tolist()).replace("-", "−") + ")"


def test_the_prose_has_what_pytorch_computes():
    model, future = tiny.Model(), torch.ones(3, 3).triu(1).bool()
    layer = pytorch_twin(model.stack.layers[0], tiny.settings)
    attended, _ = layer.self_attn(tiny.X, tiny.X, tiny.X, attn_mask=future)
    logits = layer(tiny.X, future) @ tiny.W_out
    assert torch.allclose(logits, model(tiny.ids)[0], atol=1e-5)
    loss = torch.nn.functional.cross_entropy(logits, tiny.wanted[0]).item()
    quoted = {
        "02": [spelt(layer.self_attn(tiny.X, tiny.X, tiny.X)[0][1]), spelt(attended[1])],
        "03": [spelt(attended[1]), spelt((tiny.X + attended)[1]), spelt(layer.norm1(tiny.X + attended)[1])],
        "04": [spelt(-logits[1].log_softmax(dim=-1)), f"$L = {loss:.2f}$"],
    }
    assert [
        text for lesson in quoted for text in quoted[lesson] if text not in "".join(cells(lesson, "markdown"))
    ] == []


def test_lesson_04_arrives_at_the_recipe_that_is_raced():
    names = {"TEXTBOOK": TEXTBOOK}
    for statement in ast.parse("\n".join(cells("04", "code"))).body:
        if "course_recipe" not in names and ".but(" in (source := ast.unparse(statement)):
            exec(source, names)
    assert names["course_recipe"] == recipe_for("laptop")


@pytest.mark.parametrize("lesson", ["02", "03", "04"])
def test_no_stored_confirmation_says_false(lesson):
    outputs = [o for cell in read_notebook(find_lessons([lesson])[0]).cells for o in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert ": True" in printed and ": False" not in printed

"""The lessons' own cells run on the pretend device in tests/course/test_lessons.py."""

import pytest
import torch

from nbutils import CourseError
from nbutils.cog.released import load_gpt2
from nbutils.course import start_lesson
from nbutils.egcm import Corrector
from nbutils.tools.runner import _checked
from nbutils.training import choose_device, devices, loop, runs
from nbutils.translation import new_translator, train_translator
from tests.course.pretend_device import DEVICE, WrongDevice, is_there, pretending
from tests.released import trainings


@pytest.mark.parametrize("name", ["gpu", "cuda:99", ""])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(CourseError, match="device"):
        choose_device(name)


def test_a_card_that_is_counted_and_cannot_run_is_passed_over_with_its_cause(monkeypatch, caplog):
    def no_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert choose_device().type == "cpu" and "Using the CPU" in caplog.text and "no kernel image" in caplog.text
    with pytest.raises(CourseError, match="no kernel image .* --gpu"):
        choose_device("cuda")
    monkeypatch.setattr(devices, "_fault", lambda _: None)
    assert choose_device().type == "cuda"


@pytest.mark.parametrize(("profile", "kind"), [("quick", "cpu"), ("laptop", "cpu"), ("paper", "mps")])
def test_auto_takes_apples_device_only_for_paper(monkeypatch, profile, kind):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pretending():
        assert start_lesson(profile=profile, device=_checked("device", "auto")).device.type == kind


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.arange(3),
        lambda there: torch.cat([there, torch.ones(1)]),
        lambda there: torch.ones(3)[there.long()],
        lambda there: torch.nn.Linear(3, 1)(there),
        lambda there: there.numpy(),
        lambda there: there.double(),
        lambda there: there.multinomial(1, generator=torch.Generator()),
    ],
)
def test_the_pretend_device_refuses_what_a_real_one_would(mistake):
    with pretending():
        mistake(torch.ones(3).to(DEVICE).cpu())
        with pytest.raises(WrongDevice):
            mistake(torch.ones(3, device=DEVICE))


def test_a_run_is_resumed_on_the_device(small_corpus, small_recipe, tmp_path):
    recipe = small_recipe.adjusted(steps=4)
    with pretending():
        for options in ({"stop_after": 2}, {"resume": True}):
            translator = new_translator(small_corpus, recipe, device=DEVICE)
            history = train_translator(translator, small_corpus, recipe, folder=tmp_path, **options)
        assert history.finished and all(map(is_there, translator.model.parameters()))


def test_the_pre_trained_models_run_on_the_device(need):
    need("bert-base-chinese"), need("distilgpt2")
    with pretending() as device:
        assert Corrector.load("shipped", DEVICE).correct(["今天天汽很好。"]) == ["今天天气很好。"] and device.operations
        assert is_there(load_gpt2("distilgpt2", DEVICE)[0](torch.tensor([[5, 6]], device=DEVICE)))


@pytest.mark.parametrize("system", trainings.RUNS)
def test_mixed_precision_computes_in_bfloat16_and_learns_as_float32_does(monkeypatch, system):
    def trained(has_it):
        def fit(model, settings, **options):
            for layer in model.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.register_forward_hook(lambda _, __, output: types.add(output.dtype))
            history = loop.fit(model, settings.but(mixed_precision=True), **options)
            assert {parameter.dtype for parameter in model.parameters()} == {torch.float32}
            return history

        monkeypatch.setattr(runs, "fit", fit)
        monkeypatch.setattr(loop, "has_bfloat16", lambda _: has_it)
        types = set()
        return trainings.RUNS[system][0]().dev_losses[-1], torch.bfloat16 in types

    trainings.stand_in()  # trained once, and not between two seedings
    (plain, in_half), (mixed, halved) = trained(has_it=False), trained(has_it=True)
    assert halved and not in_half and mixed != plain and mixed == pytest.approx(plain, rel=0.03)

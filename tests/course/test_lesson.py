import pytest

from nbutils.corpora.downloads import Unavailable
from nbutils.course import lesson as module
from nbutils.errors import CourseError


@pytest.fixture
def notices(monkeypatch):
    monkeypatch.setattr(module, "notice", (shown := []).append)
    return shown


def released(profile, load):
    return module.Lesson(profile, "auto", 0, "cpu", {}).released(load, "a-model", size=3)


def failing(error):
    def load(*_, **__):
        raise error

    return load


def test_a_released_model_is_loaded_with_the_lessons_device_and_options(notices):
    assert released("laptop", lambda *given, **options: (given, options)) == (("a-model", "cpu"), {"size": 3})
    assert notices == []


def test_quick_never_asks_for_a_released_model(notices):
    assert released("quick", failing(AssertionError())) is None
    assert notices == ["Leaving out a-model, because the quick profile downloads no model."]


def test_an_unreachable_model_is_left_out_but_a_damaged_one_is_an_error(notices):
    assert released("laptop", failing(Unavailable("there is no network."))) is None
    assert notices == ["Leaving out a-model, because there is no network."]
    with pytest.raises(CourseError, match="damaged"):
        released("laptop", failing(CourseError("It is damaged.")))

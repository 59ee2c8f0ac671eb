import pytest

from nbutils import CourseError
from nbutils.course import experiments


def test_only_missing_or_changed_runs_are_run_and_a_later_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("nbutils.training.experiments.course_folder", lambda name: tmp_path)
    calls = []

    def run(variant, seed):
        calls.append((variant, seed))
        return {"call": len(calls)}

    experiments.run_experiment("x", "command", "data", {"a": 1, "b": 2}, [0], run)
    experiments.run_experiment("x", "command", "data", {"a": 1, "b": 3}, [0, 1], run)
    assert calls == [("a", 0), ("b", 0), ("b", 0), ("a", 1), ("b", 1)]
    assert experiments.read_experiment("x")["runs"]["a"] == [{"seed": 0, "call": 1}, {"seed": 1, "call": 4}]
    experiments.experiment_path("x").write_text('{"format_version": 2}')
    with pytest.raises(CourseError, match="format version 2"):
        experiments.read_experiment("x")


def test_a_verdict_needs_the_seeds_apart():
    found = [experiments.verdict([2, 4], changed) for changed in ([0, 1], [5, 9], [0, 2], [3, 9], [0, 9])]
    assert found == ["lower", "higher", *["inconclusive"] * 3]

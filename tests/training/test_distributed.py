"""Real processes against one process."""

import json
import os
import socket
import subprocess
import sys
from collections import Counter

import pytest
import torch

from nbutils import CourseError
from nbutils.training.tensor_files import read_tensors
from nbutils.translation import Translator, new_translator

from . import several_processes as script


def torchrun(processes, *arguments):
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    command += ["--nproc-per-node", str(processes), *map(str, arguments)]
    on_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=on_cpu, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module", params=[2, 3])  # a sum of two is the same in any order; a sum of three is not
def team(request, start_python, tmp_path_factory):
    """Started as torchrun would start them."""
    out = tmp_path_factory.mktemp("team")
    with socket.create_server(("127.0.0.1", 0)) as free:
        group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free.getsockname()[1], "WORLD_SIZE": request.param}
    group |= {"CUDA_VISIBLE_DEVICES": "", "prepare": "import torch; torch.set_num_threads(1)"}
    for process in [start_python(script.__file__, out, RANK=n, LOCAL_RANK=n, **group) for n in range(request.param)]:
        assert (done := process.finish()).returncode == 0, done.stderr
    tensors, found = zip(*(read_tensors(out / f"{n}.safetensors") for n in range(request.param)), strict=True)
    return out, tensors, found


def weights_of(run, tensors):
    return {name.removeprefix(f"{run}/"): tensor for name, tensor in tensors.items() if name.startswith(f"{run}/")}


def test_the_updates_are_one_processs_although_the_token_counts_differ(team):
    _, tensors, found = team
    wanted, history = script.train(script.PLAIN)
    assert found[0]["targets"] != found[1]["targets"]
    for own_tensors, own in zip(tensors, found, strict=True):
        assert own["losses"] == pytest.approx(history.losses, abs=1e-5)
        torch.testing.assert_close(weights_of("plain", own_tensors), wanted, atol=1e-5, rtol=0)


def test_every_pair_is_seen_once_an_epoch(team):
    steps = zip(*(own["sources"] for own in team[2]), strict=True)
    # In the batch of one row, the other processes repeat it with no weight, as the test above shows.
    parts = [step[:1] if step[0] == step[1] and len(step[0]) == 1 else step for step in steps]
    seen = Counter(tuple(filter(None, row)) for step in parts for rows in step for row in rows)
    examples = new_translator(script.CORPUS, script.PLAIN).examples(script.CORPUS.train)
    assert seen == Counter(tuple(source) for source, _ in examples)


def test_no_two_processes_or_steps_draw_the_same_dropout(team):
    draws = [draw for own in team[2] for draw in own["draws"]]
    assert len(set(draws)) == 3 * len(team[2])


def test_one_interrupt_stops_all_and_they_resume_exactly_from_the_leaders_folder(team):
    out, tensors, found = team
    assert {own["stopped at"] for own in found} == {3}
    for own in tensors:
        torch.testing.assert_close(weights_of("resumed", own), weights_of("unbroken", tensors[0]), atol=0, rtol=0)
    assert [path.name for path in out.glob("machine*")] == ["machine0"]


def test_a_mistake_reaches_every_process(team):
    causes = ["not empty", "became nan after 4 steps", "different settings or data", "one process only"]
    for own in team[2]:
        assert all(cause in refusal for cause, refusal in zip(causes, own["refusals"], strict=True))


def test_nan_keeps_the_last_good_checkpoint_which_resumes_with_as_many_processes_only(team):
    assert all(weight.isfinite().all() for weight in Translator.load(team[0] / "spoilt").model.parameters())
    with pytest.raises(CourseError, match="number of processes"):
        script.train(script.NOISY, folder=team[0] / "spoilt", resume=True)


def test_the_command_reports_once_and_records_the_world_size(few_pairs_file, tmp_path):
    options = ["--data", few_pairs_file, "--profile", "quick", "--steps", 4, "--out", tmp_path]
    done = torchrun(2, "-m", "nbutils", "train", *options)
    assert done.stdout.splitlines() == [str(tmp_path)] and done.stderr.count("dev BLEU") == 1
    assert json.loads((tmp_path / "settings.json").read_bytes())["world_size"] == 2

"""Trials on two real CPU processes, started from a notebook. This file is also what they run."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbutils.corpora import Corpus, Pair
from nbutils.errors import CourseError
from nbutils.files import write_json
from nbutils.lab.trials import Lab, Trial
from nbutils.training.distributed import process_group, rank, world_size
from nbutils.translation import Recipe


def on_two_processes(corpus: Corpus, trials: Mapping[str, Recipe], seed: int = 0) -> dict[str, dict[str, Any]]:
    """Each trial's result, as `Lab.run` gives it. The processes divide each of a trial's batches between them."""
    job = {"parts": [corpus.train, corpus.dev], "trials": {name: asdict(t) for name, t in trials.items()}, "seed": seed}
    # torchrun would set these too, but PyTorch's Windows build lacks the library that it finds its processes with.
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1", "OMP_NUM_THREADS": "1", "WORLD_SIZE": "2"}
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, Path(folder, "log").open("wb") as log:
        write_json(Path(folder, "job.json"), job, indent=None)
        start = partial(subprocess.Popen, [sys.executable, "-m", __name__], cwd=folder, stdout=log, stderr=log)
        processes = [start(env=environment | {"RANK": rank, "LOCAL_RANK": rank}) for rank in "01"]
        try:
            while None in (statuses := [process.poll() for process in processes]) and not any(statuses):
                time.sleep(0.05)
        finally:
            for process in processes:  # one that has lost the other would go on waiting for it
                process.kill()
                process.wait()
        if status := next(filter(None, statuses), 0):
            said = Path(folder, "log").read_text("utf-8", errors="replace")
            cause = next((line for line in said.splitlines() if "Error: " in line), f"status {status}")
            raise CourseError(f"The two processes failed: {cause.strip()}")
        return json.loads(Path(folder, "results.json").read_bytes())


def _work(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_bytes())
    train, dev = ([Pair(*pair) for pair in part] for part in job["parts"])
    lab, results = Lab(Corpus("the corpus", "other", "", train, dev, [])), {}
    for name, fields in job["trials"].items():
        results[name] = lab.run(Trial(**fields), job["seed"]) | {"processes": world_size()}
    if rank() == 0:
        write_json(folder / "results.json", results)


if __name__ == "__main__":
    with process_group(meeting="meeting"):  # a relative path, which needs no Chinese letter of the user's name
        _work(Path())

"""Trials on two real CPU processes, started through torchrun from a notebook. This file is also what they run."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbutils.corpora import Corpus, Pair
from nbutils.errors import CourseError
from nbutils.files import write_json
from nbutils.lab.trials import Lab, Trial
from nbutils.training.distributed import process_group, rank, world_size


def on_two_processes(corpus: Corpus, trials: Mapping[str, Trial], seed: int = 0) -> dict[str, dict[str, Any]]:
    """Each trial's result, as `Lab.run` gives it. The processes divide each of a trial's batches between them."""
    job = {"parts": [corpus.train, corpus.dev], "trials": {name: asdict(t) for name, t in trials.items()}, "seed": seed}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    with TemporaryDirectory() as folder:
        write_json(Path(folder, "job.json"), job, indent=None)
        command = [*torchrun, "--nproc-per-node", "2", "-m", __name__, folder]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as launcher:
            try:
                said = launcher.communicate()[0].decode(errors="replace")
            finally:
                launcher.terminate()  # which, unlike a kill, lets it stop its two processes
        if launcher.returncode:
            cause = next((line for line in said.splitlines() if "Error: " in line), f"status {launcher.returncode}")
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
    with process_group():
        _work(Path(sys.argv[1]))

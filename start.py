"""Sets the course up in .venv on first use, then starts it.

  python start.py lab               open the lessons in JupyterLab
  python start.py run [LESSON...]   run them headless (takes the options of `nbutils run`)
  python start.py test [--full]     lint, types, tests and lessons; --full adds the wheel and the browser
  python start.py translate TEXT    and any other nbutils command

Add --gpu once, on Linux or Windows, to install PyTorch's CUDA build.
"""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent  # A SyntaxError here means Python 2: the course needs 3.11 to 3.13.
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.txt"
PINS = ROOT / "requirements.txt"
LESSON_TESTS = "tests/course/test_lessons.py"
TORCH_INDEX = {"cpu": "https://download.pytorch.org/whl/cpu", "gpu": "https://download.pytorch.org/whl/cu130"}


def torch_options(platform: str, pip_config: str, build: str) -> "list[str]":
    """PyTorch's own index, unless pip has been given sources of its own; macOS has only one build."""
    if platform == "darwin" or re.search(r"(index-url|find-links|no-index)\s*=", pip_config):
        return []
    return ["--index-url", TORCH_INDEX[build]]


def pip_install(*arguments: str) -> None:
    if subprocess.call([str(PYTHON), "-m", "pip", "install", *arguments], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed (pip says why above); run the same command again to go on with it.")


def set_up(gpu: bool) -> None:
    # The stamp is written last, so an interrupted installation is taken up again.
    stamp = STAMP.read_text(encoding="utf-8") if STAMP.is_file() and PYTHON.exists() else ""
    build = "gpu" if gpu or stamp.startswith("gpu") else "cpu"
    inputs = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    wanted = f"{build} {hashlib.sha256(inputs).hexdigest()}"
    if stamp == wanted:
        return
    if not os.access(VENV if VENV.exists() else VENV.parent, os.W_OK):
        sys.exit("The course's folder is read-only, so .venv cannot be made: copy it to a folder of your own.")
    print("Installing into .venv; this takes a few minutes, once.", file=sys.stderr)
    if stamp:
        STAMP.write_text(f"{stamp[:3]} unfinished", encoding="utf-8")
    for package in [*VENV.glob("lib/*/site-packages/*.dist-info"), *VENV.glob("Lib/site-packages/*.dist-info")]:
        if not (package / "INSTALLER").exists():  # pip writes this last, yet takes a package without it for whole
            shutil.rmtree(package)
    if not stamp and subprocess.call([sys.executable, "-m", "venv", str(VENV)]):
        sys.exit("Python could not make .venv; on Debian and Ubuntu, install the python3-venv package.")
    config = subprocess.run([str(PYTHON), "-m", "pip", "config", "list"], capture_output=True).stdout
    torch = next(line for line in PINS.read_text(encoding="utf-8").splitlines() if line.startswith("torch=="))
    again = ["--force-reinstall"] if stamp and not stamp.startswith(build) else []
    pip_install("--no-deps", torch, *again, *torch_options(sys.platform, config.decode(errors="replace"), build))
    pip_install("--requirement", str(PINS))  # with what torch's build and this platform need beyond the pins
    pip_install("--no-deps", "--editable", ".")
    STAMP.write_text(wanted, encoding="utf-8")


def environment() -> "dict[str, str]":
    return dict(os.environ, PATH=str(PYTHON.parent) + os.pathsep + os.environ.get("PATH", ""))


def call(*arguments: str, cwd: "Path | None" = None) -> int:
    """Run a module in .venv. Ctrl-C is the child's to handle: JupyterLab and training both do."""
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.call([str(PYTHON), "-m", *arguments], cwd=cwd, env=environment())
    finally:
        signal.signal(signal.SIGINT, previous)


def run_check(arguments: "list[str]") -> int:
    """Its output is held back until it ends, so that two checks' lines do not mix."""
    started, command = time.monotonic(), [str(PYTHON), "-m", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    sys.stdout.buffer.write(f"== {' '.join(arguments)} ({time.monotonic() - started:.0f} s)\n".encode() + done.stdout)
    sys.stdout.buffer.flush()
    return done.returncode


def test(full: bool) -> int:
    corpora = ["tatoeba", "iwslt15", "ntrex", "shakespeare", "wikitext2", "law", "sighan", "sighan-official"]
    reachable = bool(os.environ.get("CI")) or call("nbutils", "data", "fetch", *corpora) == 0
    data = "real" if reachable else "starter"
    checks = [  # the longest first, so that both workers end together
        ["nbutils", "run", "--check", "--data", data, "-p", "device", "cpu", "--out", "runs/test"],
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["ruff", "format", "--check", "--config", "ruff-taught.toml"],
        ["pytest", "--ignore", LESSON_TESTS],
        *([["pytest", "-m", "browser", "tests/classroom/test_browser.py"]] if full else []),
        ["pytest", LESSON_TESTS],
        *([["pytest", "-m", "wheel", "tests/test_installed.py"]] if full else []),
        ["benchmarks.released", "09", "--data", data],  # it trains its own classes with the package's loop
        ["mypy"],
    ]
    # Small models gain little from more threads, so two checks run at once, each on half of the cores.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // 2)))
    with ThreadPoolExecutor(2) as pool:
        failed = [
            " ".join(check[:3]) for check, status in zip(checks, pool.map(run_check, checks), strict=True) if status
        ]
    print("Failed: " + ", ".join(failed) if failed else "Every check passed.")
    return int(bool(failed))


def main(arguments: "list[str]") -> int:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"The course needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}.")
    command, *rest = [word for word in arguments if word != "--gpu"] or ["--help"]
    if command in ("-h", "--help"):
        print(__doc__)
        return 0
    if command == "test" and rest not in ([], ["--full"]):
        sys.exit("The only option of test is --full.")
    try:
        set_up(gpu="--gpu" in arguments)
    except KeyboardInterrupt:
        sys.exit("The installation was interrupted; run the same command again to go on with it.")
    if command == "lab":
        first = "--LabApp.default_url=/lab/tree/notebooks/00_start.ipynb"
        return call("jupyterlab", first, *rest, cwd=ROOT)
    if command == "test":
        return test(full=bool(rest))
    return call("nbutils", command, *rest)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Makes .venv, or brings it up to date with the pins."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from bootstrap import machine

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "requirements.txt"
TORCH_INDEX = "https://download.pytorch.org/whl/"
INDEX_VARIABLE = "NBUTILS_TORCH_INDEX"
_SELDOM_IMPORTED = r"site-packages.(.*\Wtests|transformers.models)\W"
# An editable install's .pth file is misread where Windows has a code page, and skipped where iCloud hides it.
POINTER = """# Written by start.py: the package itself is in the course's folder.
import importlib.util
import os
import sys

spec = importlib.util.spec_from_file_location(__name__, os.fsdecode({path!r}))
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


def set_up(gpu: bool) -> None:
    # The stamp names torch's build, and is written last, so an interrupted installation is taken up again.
    stamp = VENV / "installed.txt"
    had, _, state = (stamp.read_text("utf-8") if stamp.is_file() and PYTHON.exists() else "").partition(" ")
    had = had.replace("gpu", "cu130")  # the first release's word for it
    build = machine.cuda_build() if gpu and sys.platform != "darwin" else had or "cpu"
    wanted = hashlib.sha256(PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if (had, state) == (build, wanted):
        return
    _check_machine(gigabytes=0 if had == build else 3 if build == "cpu" else 8)
    print("Installing into .venv; this takes a few minutes, once.", file=sys.stderr)
    for package in _installed("*.dist-info"):
        if not (package / "INSTALLER").exists():  # pip writes this last, yet takes a package without it for whole
            shutil.rmtree(package)
    _remove_pth()
    if not had and subprocess.call([sys.executable, "-m", "venv", str(VENV)]):
        sys.exit("Python could not make .venv; on Debian and Ubuntu, install the python3-venv package.")
    stamp.write_text(f"{had or build} unfinished", "utf-8")
    torch = next(line for line in PINS.read_text("utf-8").splitlines() if line.startswith("torch=="))
    source = torch_options(sys.platform, _ask("-m", "pip", "config", "list").stdout, build)
    _pip_install("--no-deps", torch, *["--force-reinstall"] * (had not in ("", build)), *source)
    _pip_install("--requirement", str(PINS))  # with what torch's build needs beyond the pins
    _compile()
    _pip_install("--no-deps", "--editable", ".")  # for the nbutils command
    _remove_pth()
    point_to_package(_installed("pip")[0].parent, ROOT / "nbutils")
    stamp.write_text(f"{_build_that_came(build)} {wanted}", "utf-8")


def _check_machine(gigabytes: int) -> None:
    proxy = None if _installed("socks.py") else machine.proxy_problem()
    if problems := list(filter(None, [machine.system_problem(), *machine.folder_problems(VENV, gigabytes), proxy])):
        sys.exit("\n".join(problems))


def _installed(pattern: str) -> list[Path]:
    return sorted({*VENV.glob(f"lib/*/site-packages/{pattern}"), *VENV.glob(f"Lib/site-packages/{pattern}")})


def _remove_pth() -> None:
    for path in _installed("*transformer_notebooks.pth"):
        path.unlink()


def point_to_package(site_packages: Path, package: Path) -> None:
    (site_packages / "nbutils").mkdir(exist_ok=True)
    pointer = POINTER.format(path=os.fsencode(package / "__init__.py"))
    (site_packages / "nbutils" / "__init__.py").write_text(pointer, "ascii")


def torch_options(platform: str, pip_config: str, build: str) -> list[str]:
    """PyTorch's own index, unless the user has named other sources; macOS has only one build."""
    if index := os.environ.get(INDEX_VARIABLE):
        return ["--index-url", index]
    if platform == "darwin" or re.search(r"(index-url|find-links|no-index)\s*=", pip_config):
        return []
    return ["--index-url", TORCH_INDEX + build]


def _ask(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(PYTHON), *arguments], capture_output=True, text=True, errors="replace")


def _pip_install(*arguments: str) -> None:
    lenient = os.environ | {"PYTHONIOENCODING": ":backslashreplace"}  # its code page may not spell the folder's name
    command = [str(PYTHON), "-m", "pip", "install", "--no-compile", *arguments]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr, env=lenient):
        sys.exit(
            "The installation failed (pip says why above). Run the same command again to go on with it; "
            "if the network is the cause, docs/setup.md has mirrors."
        )


def _compile() -> None:
    """On every core, where pip would use one. Whatever is left out, or fails, is compiled when it is imported."""
    _ask("-m", "compileall", "-qq", "-j", "0", "-x", _SELDOM_IMPORTED, str(_installed("pip")[0].parent))


def _build_that_came(asked: str) -> str:
    """A mirror gives whichever build it has."""
    tried = _ask("-c", "import torch; print(torch.version.cuda or '')")
    if tried.returncode:
        advice = "install Microsoft's Visual C++ Redistributable" if os.name == "nt" else "delete .venv"
        cause = tried.stderr.strip().rpartition("\n")[2]
        sys.exit(f"PyTorch is installed, but does not start ({cause}): {advice}, and run the same command again.")
    cuda = tried.stdout.strip().replace(".", "")
    if (came := f"cu{cuda}" if cuda else "cpu") != asked and asked != "cpu":
        print(
            f"pip's sources gave PyTorch's {came} build, and your card needs {asked}: set {INDEX_VARIABLE} to "
            f"{TORCH_INDEX}{asked}, or to a mirror of it, and add --gpu again.",
            file=sys.stderr,
        )
    return came

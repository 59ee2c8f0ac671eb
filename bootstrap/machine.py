"""Whether the course can be installed on this machine and in this folder, and which PyTorch suits its graphics card."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from urllib.request import getproxies

_ELSEWHERE = "Use Colab or Kaggle, as docs/setup.md describes"
LONGEST_PATH = 195  # of an installed file, below the course's folder; it is one of torch's
_WINDOWS_LIMIT = 259


def system_problem() -> str | None:
    """The pinned PyTorch has wheels for 64-bit Windows, for Apple silicon, and for Linux on x86 and Arm."""
    python = sysconfig.get_platform()  # what Python was built for, which decides the wheels
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "This is a free-threaded Python, for which spaCy has no build: use the ordinary one."
    if sys.maxsize < 2**32:
        return "This is a 32-bit Python, for which PyTorch has no build: install a 64-bit one."
    if python == "win-arm64":
        return f"PyTorch has no build for Windows on Arm on PyPI. {_ELSEWHERE}, or Ubuntu under WSL."
    if python.startswith("macosx"):
        if platform.machine() != "arm64":
            if "ARM64" in platform.version():
                return "This is an Intel Python on Apple silicon: install the one from python.org, and run that."
            return f"PyTorch has no build for an Intel Mac. {_ELSEWHERE}."
        if int((macos := platform.mac_ver()[0]).partition(".")[0]) < 14:
            return f"PyTorch needs macOS 14 or later, and this is {macos}. {_ELSEWHERE}, or update macOS."
    elif python in ("linux-x86_64", "linux-aarch64"):
        library, version = platform.libc_ver()
        if library != "glibc" or [int(part) for part in version.split(".")[:2]] < [2, 28]:
            return "PyTorch needs glibc 2.28 or later, as in Ubuntu 20.04 or Debian 10: use a Linux that has it."
    elif python != "win-amd64":
        return f"PyTorch has no build for {python}. {_ELSEWHERE}."
    return None


def folder_problems(venv: Path, gigabytes: int) -> Iterator[str]:
    root = venv.parent
    if os.pathsep in str(root):
        yield f"Python cannot make .venv under a name with {os.pathsep!r} in it: rename or move {root}."
    if not _can_make((venv if venv.is_dir() else root) / f".probe-{os.getpid()}"):
        yield "The course's folder is read-only, so .venv cannot be made: copy it to a folder of your own."
    elif platform.system() == "Windows" and not _can_make(root / str(os.getpid()).ljust(LONGEST_PATH, "x")):
        yield (
            f"The path of the course's folder has {len(str(root))} characters, and Windows leaves room for "
            f"{_WINDOWS_LIMIT - LONGEST_PATH - 1}: move the folder to a short path, such as C:\\course."
        )
    if (free := shutil.disk_usage(root).free / 10**9) < gigabytes:
        yield f"The course needs {gigabytes} GB, and this disk has {free:.1f} free: make room, or move the folder."


def _can_make(path: Path) -> bool:
    try:
        path.touch()
        path.unlink()
    except OSError:
        return False
    return True


def proxy_problem() -> str | None:
    """A new pip lacks the package that speaks SOCKS."""
    proxies = getproxies()
    if proxies.get("https", proxies.get("all", "")).startswith("socks") and not os.environ.get("PIP_NO_INDEX"):
        return (
            "pip cannot install through a SOCKS proxy: for this one command, set HTTPS_PROXY to the proxy's HTTP port, "
            "or unset the proxy and name a mirror, as docs/setup.md describes."
        )
    return None


def cuda_build() -> str:
    """CUDA 13 has no kernels for cards below 7.5, such as the P100, and needs driver 580. 12.6 has none from 10 on."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        card, driver = subprocess.check_output(query, text=True, timeout=60).splitlines()[0].split(",")
        older = float(card) < 7.5 or (float(card) < 10 and int(driver.partition(".")[0]) < 580)
    except FileNotFoundError:  # as on a cluster's login machine
        older = False
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):  # a driver too old for that question
        older = True
    return "cu126" if older else "cu130"

"""What a process that `conftest.start_python` has forked runs: it sets itself up as `python ARGUMENTS` would be."""

import os
import runpy
import sys


def main(arguments, folder, cwd, environment, prepare):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(os.open(folder / name, os.O_RDWR), number)
    sys.stdin = open(0)  # noqa: SIM115 - multiprocessing has closed the old one
    exec(prepare)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__forked__":
    main(*globals()["job"])

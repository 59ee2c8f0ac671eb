"""The processes that a lesson starts: how much memory they take, and that none outlives it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def watching_children() -> Iterator[list[int]]:
    """Ten times a second, adds to the list the resident bytes of all the processes started since. Then kills them."""
    earlier = set(psutil.Process().children(recursive=True))
    started: set[psutil.Process] = set()  # remembered, because a dead kernel's children are no longer ours
    sizes, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(psutil.Error):  # one ended as we looked
                started.update(running := set(psutil.Process().children(recursive=True)) - earlier)
                sizes.append(sum(child.memory_info().rss for child in running))

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()
        for process in started:
            with suppress(psutil.Error):
                process.kill()

"""Kills saves of snapshots halfway, then fills a disk under them, and opens what is left.

    python tests/snapshots/save_trial.py [KILLS]

Each part runs a second time with a writer that just opens and writes, which must fail. The disk
is a small tmpfs in a mount namespace of its own, so it needs `unshare` and no privileges.
"""

import contextlib
import itertools
import mmap
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np

from dep_controller import DepError, Snapshot
from dep_controller.files import write_durably
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.store import Store

MUSCLES = tuple(f"muscle_{index}" for index in range(30))  # Files of about 20 pages.
MATRICES = np.random.default_rng(0).normal(size=(2, 30, 60))
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
BEGUN, WRITING, DONE = range(3)  # What a saving process shows to its killer.


def write_naively(path, content, *, overwrite):
    with path.open("wb" if overwrite else "xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def written_by(writer):
    return mock.patch("dep_controller.snapshots.snapshot.write_durably", writer)


def mode(version):
    return Snapshot(*MATRICES + version / 1e6, MUSCLES, Settings(), note=str(version))


def version_in(store, name):
    """That of the snapshot if all of it is there, None if there is no file, and else "torn"."""
    if not store.path(name).exists():
        return None
    try:
        found = store.load(name)
    except DepError:
        return "torn"
    saved = mode(int(found.note))
    whole = np.array_equal([found.C, found.weights], [saved.C, saved.weights])
    return int(found.note) if whole else "torn"


def name_of(version):
    """Saves take turns: one replaces a snapshot, and the next makes a new one."""
    return f"new-{version}" if version % 2 else "kept"


def litter(store):
    return sum(file.suffix != ".json" for file in store.folder.iterdir())


def _save_for_ever(store, writer, shown, durations):
    def watched(*arguments, **options):
        shown[WRITING], start = 1, time.perf_counter()
        writer(*arguments, **options)
        shown[WRITING], durations[0] = 0, time.perf_counter() - start

    parent = os.getppid()
    with written_by(watched):
        while os.getppid() == parent:
            version = shown[BEGUN] = shown[DONE] + 1
            store.save(name_of(version), mode(version), overwrite=name_of(version) == "kept")
            shown[DONE] = version


def _kill_a_save(store, writer, shown, durations, draw):
    shown[WRITING], spared = 0, shown[DONE] + draw.randrange(2)
    if not (child := os.fork()):
        try:
            _save_for_ever(store, writer, shown, durations)
        finally:
            os._exit(1)
    try:
        deadline = time.monotonic() + 60
        while not (shown[WRITING] and shown[DONE] >= spared):
            assert time.monotonic() < deadline, "the process does not save"
            time.sleep(2e-5)
        time.sleep(draw.uniform(0, durations[0]) * draw.random())
    finally:
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def kills(folder, count, writer):
    """Goes on until `count` kills have struck inside the writer. The others are checked too."""
    store, draw, tally = Store(folder), random.Random(0), Counter()
    shown, durations = (memoryview(mmap.mmap(-1, 24)).cast(kind) for kind in "qd")
    store.save("kept", mode(0))
    while tally["inside the writer"] < count:
        first = shown[DONE]
        _kill_a_save(store, writer, shown, durations, draw)
        begun, done = shown[BEGUN], shown[DONE]
        old = {name_of(begun): None} | {name_of(v): v for v in (first, *range(first, done + 1))}
        sound = all(
            version_in(store, name) in (version, begun if name == name_of(begun) else version)
            for name, version in old.items()
        )
        tally.update({"kills": 1, "failed": int(not sound), "inside the writer": shown[WRITING]})
        if shown[WRITING] and sound:
            outcome = "new" if version_in(store, name_of(begun)) == begun else "old"
            tally[f"left the {outcome} state{' and a draft' * bool(litter(store))}"] += 1
        tally["most litter"] = max(tally["most litter"], litter(store))
        # A fresh start for the next, written so that any litter stays where it is.
        shown[DONE] = shown[BEGUN] = begun + 2 - begun % 2
        for name in store.names():
            store.delete(name)
        store.path("kept").write_text(mode(shown[DONE]).to_json())
    return tally


def full_disk(folder, writer):
    """Saves with every amount of room, page by page, from none to enough. Fills `folder`'s disk."""
    store, tally, page = Store(folder), Counter(), os.statvfs(folder).f_bsize
    pages = len(mode(0).to_json()) // page + 3
    for room, version in itertools.product(range(pages), (1, 2)):
        for file in store.folder.iterdir():
            file.unlink()
        store.save("kept", mode(0))
        (folder / "filler.json").write_bytes(bytes((os.statvfs(folder).f_bavail - room) * page))
        expected = {"new-1": None, "kept": 0}
        try:
            with written_by(writer):
                store.save(name_of(version), mode(version), overwrite=version == 2)
            expected[name_of(version)] = version
            tally["saved"] += 1
        except DepError as error:
            tally["refused, with the cause"] += "No space left on device" in str(error)
        tally["saves"] += 1
        tally["failed"] += any(version_in(store, name) != v for name, v in expected.items())
        tally["most litter"] = max(tally["most litter"], litter(store))
    return tally


def judge(part, trial, passes):
    """Whether our writer passes, and the naive one fails."""
    ours, naive = trial(write_durably), trial(write_naively)
    for name, tally in ((part, ours), (f"{part}, with the naive writer", naive)):
        print(f"{name}:", *(f"\n  {n:6,} {what}" for what, n in tally.items()), flush=True)
    return passes(ours) and not ours["failed"] and naive["failed"] > 0


def try_full_disk(folder):
    """Call it in a mount namespace of your own."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", folder], check=True)

    def passes(tally):
        saved, refused = tally["saved"], tally["refused, with the cause"]
        return saved and refused and saved + refused == tally["saves"] and not tally["most litter"]

    return judge("A full disk", lambda writer: full_disk(Path(folder), writer), passes)


def main(count="1000", folder=None):
    if count == "--disk":
        return int(not try_full_disk(folder))
    with contextlib.ExitStack() as stack:

        def new_folder():
            return stack.enter_context(tempfile.TemporaryDirectory())

        killed = judge(
            "SIGKILL",
            lambda writer: kills(new_folder(), int(count), writer),
            lambda tally: tally["most litter"] == 1,
        )
        disk = subprocess.run(
            [*UNSHARE, sys.executable, __file__, "--disk", new_folder()], check=False
        )
    passed = killed and not disk.returncode
    print("passed" if passed else "FAILED")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

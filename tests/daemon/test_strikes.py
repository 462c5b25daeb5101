"""Crashes of the whole process, which is what a fault in native code would be."""

import subprocess
import sys
from contextlib import closing

from streamssl.storage.store import Store

# One life of a daemon that reads offsets 0 to 4, cut down to its handling of strikes.
LIFE = """
import os, sys, pathlib, types
from streamssl.service.strikes import Strikes
from streamssl.storage.store import Store

store = Store(pathlib.Path(sys.argv[1]))
strikes = Strikes(store)
store.progress.running = True
store.write()
records = [types.SimpleNamespace(topic="t", partition=0, offset=n) for n in range(5)]
for batch in [[r] for r in records] if strikes.has_suspect(records) else [records]:
    if len(batch) == 1 and strikes.convicts(batch[0]):
        print(batch[0].offset)
        continue
    with strikes.watching(batch):
        if any(record.offset == int(sys.argv[2]) for record in batch):
            os._exit(9)
"""


def live(path, fatal_offset):
    command = [sys.executable, "-c", LIFE, path, str(fatal_offset)]
    life = subprocess.run(command, capture_output=True, text=True)
    return life.returncode, life.stdout.split()


def test_a_record_that_keeps_crashing_the_process_is_convicted(tmp_path):
    assert [live(tmp_path / "store", 2) for _ in range(5)] == [(9, [])] * 4 + [(0, ["2"])]


def test_kills_at_different_records_convict_none(tmp_path):
    lives = [live(tmp_path / "store", offset) for offset in (0, 0, 1, 2, 3, 4, -1)]
    assert lives == [(9, [])] * 6 + [(0, [])]
    with closing(Store(tmp_path / "store")) as store:
        assert not store.progress.strikes

"""`python -m tests.daemon.faulty FAULT run ...`: the real command, killed at an exact point."""

import os
import signal
import sys

import numpy as np

from streamssl.cli import main
from streamssl.service.changes import Changes
from streamssl.service.state import State
from streamssl.storage import snapshots


def die_at(owner, name, when=lambda *arguments: True, after=False):
    original = getattr(owner, name)

    def replacement(*arguments, **keywords):
        fatal = when(*arguments)
        result = original(*arguments, **keywords) if after or not fatal else None
        if fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, replacement)


def has_facts(state, facts):
    return bool(facts)


def is_manifest(member, array):
    return snapshots.MANIFEST in member._zinfo.filename


FAULTS = {
    "before-store": lambda: die_at(State, "write", has_facts),
    "between-store-and-redis": lambda: die_at(State, "write", has_facts, after=True),
    "between-redis-and-changes": lambda: die_at(Changes, "send"),
    "inside-snapshot": lambda: die_at(np.lib.format, "write_array", is_manifest),
}

if __name__ == "__main__":
    FAULTS[sys.argv[1]]()
    main(sys.argv[2:])

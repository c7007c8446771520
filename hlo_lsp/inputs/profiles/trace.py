"""Reads a profile's `.trace.json`, which has the times but not the modules."""

import json
import math
import sys
from collections import defaultdict
from typing import Any

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.inputs.profiles.events import STATS, Event, Track, profile_of
from hlo_lsp.inputs.profiles.profile import Limits, Profile

_MOST_EVENTS = (1_000_000, 5_000_000)
"""The profiler leaves out of a trace the events beyond one of these limits, which depends on its version."""

_PICOSECONDS_PER_TICK = 1e6


def read_trace(path: str, data: bytes) -> Profile:
    events: defaultdict[tuple[object, object], list[Event]] = defaultdict(list)
    names: dict[tuple[object, object], str] = {}

    def take(item: dict[str, Any]) -> object:
        """Takes each event as soon as it is read, since a million of JSON's objects would fill the memory."""
        if (phase := item.get("ph")) is None:
            return item
        checkpoint()
        name, stats = str(item.get("name")), item.get("args") or {}
        if phase == "X":
            start, length = float(item["ts"]) * _PICOSECONDS_PER_TICK, float(item.get("dur", 0)) * _PICOSECONDS_PER_TICK
            if not math.isfinite(start + length):
                raise ValueError
            kept = {sys.intern(key): sys.intern(str(stats[key])) for key in STATS.intersection(stats)}
            events[item.get("pid"), item.get("tid")].append(Event(sys.intern(name), start, start + length, kept))
        elif name in ("process_name", "thread_name"):
            names[item.get("pid"), item.get("tid") if name == "thread_name" else None] = str(stats["name"])
        return None

    try:
        json.loads(data, object_hook=take)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise UnreadableFile(path, "it is cut off or damaged, or is no profile") from error
    tracks = [Track(names.get((key[0], None), ""), names.get(key, ""), each) for key, each in events.items()]
    kept = sum(map(len, events.values()))
    remark = f"The trace seems to be cut short at {kept:,} events; the .xplane.pb has them all."
    return profile_of(path, tracks, Limits(), [remark] if kept in _MOST_EVENTS else [])

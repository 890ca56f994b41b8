"""Reads what the devices did from a trace."""

import collections
import contextlib
import json

import polyglaze as pg


@contextlib.contextmanager
def counting_spans(folder):
    """Gives a counter, which afterward has the spans of "kernels", "uploads" and "downloads"."""
    counts = collections.Counter()
    pg.start_trace()
    try:
        yield counts
    finally:
        pg.finish_trace(folder / "trace.json")
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    tracks = {one["tid"]: one["args"]["name"] for one in events if one["ph"] == "M"}
    counts.update(tracks[one["tid"]].rpartition(": ")[2] for one in events if one["ph"] == "X")

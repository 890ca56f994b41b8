"""Reads what POLYGLAZE_TRACE writes."""

import json
from collections import defaultdict


class Trace:
    def __init__(self, file):
        events = json.loads(file.read_text())["traceEvents"]
        names = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
        self.tracks = defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                self.tracks[names[event["tid"]]].append(event)

    def names_on(self, kind):
        """The events' names on every device's track of this kind."""
        return [
            event["name"]
            for track, events in self.tracks.items()
            if track.startswith("opencl:") and track.endswith(f": {kind}")
            for event in events
        ]

    def kernels(self):
        return self.names_on("kernels")

    def builds(self):
        return self.names_on("builds")

    def results_of(self, function):
        return [
            event["args"]["result"]
            for track, events in self.tracks.items()
            if track.startswith("host thread ")
            for event in events
            if event["name"] == function
        ]

"""The results of one run of the benchmark, and their JSON file. Times are in seconds."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from formats import Size
from timing import Column


@dataclass
class Row:
    """One workload at one size and in one format, with its pixels in one kind of memory."""

    workload: str  # Its name.
    format: str
    size: Size
    column: Column
    ours: float
    copy_time: float | None = None  # The time to move the bytes alone, if it was measured.
    peers: dict[str, float] = field(default_factory=dict)  # Each peer's fastest correct form.

    def fastest_peer(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    def lead(self) -> float | None:
        """How many times as fast as the fastest peer we are."""
        return min(self.peers.values()) / self.ours if self.peers else None


@dataclass
class ApiRow:
    """As a `Row`, for Polyglaze through each of one card's APIs."""

    workload: str
    format: str
    size: Size
    column: Column
    seconds: dict[str, float]  # The first API is the one that the others are compared with.


@dataclass
class StartRow:
    """The time to a first small result, in a new process."""

    title: str
    whole_process: float  # With empty caches.
    cold: float  # The same from an open device.
    warm: float  # From an open device, with full caches.


@dataclass
class FileRow:
    """A job from file to file, by the `polyglaze` command and by libvips."""

    title: str
    ours: float
    peer: float
    peak_mib: float  # Of our process.


@dataclass
class Results:
    device: str
    is_cpu: bool
    host: str  # Its processor, and the number of cores that the run could use.
    are_ours_correct: bool = True  # Whether all of Polyglaze's results passed their checks.
    rows: list[Row] = field(default_factory=list)
    starts: list[StartRow] = field(default_factory=list)
    files: list[FileRow] = field(default_factory=list)
    apis: list[ApiRow] = field(default_factory=list)

    def find(self, workload: str, format: object, size: Size) -> Row | None:
        """The row from host to host, if it was measured."""
        wanted = (workload, str(format), size, Column.HOST_TO_HOST)
        matches = (
            row for row in self.rows if (row.workload, row.format, row.size, row.column) == wanted
        )
        return next(matches, None)

    def save(self, path: Path) -> None:
        draft = path.with_name(f"{path.name}.draft")
        draft.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")
        draft.replace(path)

    @staticmethod
    def load(path: Path) -> "Results":
        fields = json.loads(path.read_text(encoding="utf-8"))

        def typed(row: dict[str, Any]) -> dict[str, Any]:
            return row | {"size": tuple(row["size"]), "column": Column(row["column"])}

        rows = [Row(**typed(row)) for row in fields.pop("rows")]
        apis = [ApiRow(**typed(row)) for row in fields.pop("apis", [])]
        starts = [StartRow(**row) for row in fields.pop("starts")]
        files = [FileRow(**row) for row in fields.pop("files")]
        return Results(**fields, rows=rows, starts=starts, files=files, apis=apis)

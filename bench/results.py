"""The results of one run of the benchmark, and their JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from timing import Column


@dataclass
class Row:
    """One workload at one size, with its pixels in one kind of memory. Times are in seconds."""

    workload: str  # Its name.
    size: tuple[int, int]
    column: Column
    ours: float
    copy_time: float | None  # The time to move the bytes alone, if it was measured.
    peers: dict[str, float] = field(default_factory=dict)  # Each peer's fastest correct form.

    def fastest_peer(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    def lead(self) -> float | None:
        """How many times as fast as the fastest peer we are."""
        return min(self.peers.values()) / self.ours if self.peers else None


@dataclass
class Results:
    device: str
    is_cpu: bool
    host: str  # Its processor, and the number of cores that the run could use.
    are_ours_correct: bool = True  # Whether all of Polyglaze's results passed their checks.
    rows: list[Row] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Results":
        fields = json.loads(path.read_text(encoding="utf-8"))
        rows = [
            Row(**row | {"size": tuple(row["size"]), "column": Column(row["column"])})
            for row in fields.pop("rows")
        ]
        return Results(**fields, rows=rows)

#!/usr/bin/env python3
"""Times the reference pipeline in Polyglaze and in its peers, on one device, in one run.

"On the device" starts and ends with RGBA8 in device memory, and "host to host" with RGBA8 in
ordinary memory. Every result is checked against a float64 reference. A wrong result fails the
run, and so does a peer that is installed but cannot run on Polyglaze's device.
"""

import argparse
import importlib
import importlib.util
import subprocess
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pipeline
import polyglaze_program
from pipeline import Pixels, Reference
from timing import Column, Timing, measure

POLYGLAZE = "Polyglaze"
LARGEST_ERROR = 1.0  # In levels of 255.


@dataclass(frozen=True)
class Peer:
    title: str
    package: str
    module: str


PEERS = {
    "opencv": Peer("OpenCV UMat", "cv2", "peers.opencv_umat"),
    "cupy": Peer("CuPy", "cupy", "peers.cupy_ndimage"),
    "torch": Peer("torch.compile", "torch", "peers.torch_compile"),
}


class Scoreboard:
    """Checks and prints each timing, and keeps every library's fastest right one."""

    def __init__(self, reference: Reference, device: str) -> None:
        self.failed = False
        self._reference = reference
        self._device = device
        self._best: dict[str, dict[Column, float]] = {}
        self._devices: dict[str, str] = {}
        self._absent: dict[str, str] = {}

    def add(self, library: str, timing: Timing, device: str | None = None) -> None:
        error = self._reference.largest_error(timing.result)
        right = error <= LARGEST_ERROR
        print(
            f"{library:14}{timing.column.value:15}{timing.form:28}{timing.seconds * 1e3:9.3f} ms"
            f"  error {error:.2f}{'' if right else ' WRONG'}  {device or self._device}",
            flush=True,
        )
        if not right:
            self.failed = True
            return
        self._devices[library] = device or self._device
        best = self._best.setdefault(library, {})
        best[timing.column] = min(timing.seconds, best.get(timing.column, timing.seconds))

    def add_absence(self, library: str, reason: str) -> None:
        self._absent[library] = reason

    def print_summary(self) -> None:
        print(f"\n{'Fastest forms':28}" + "".join(f"{column.value:>16}" for column in Column))
        for library, best in self._best.items():
            times = {column: f"{seconds * 1e3:.3f} ms" for column, seconds in best.items()}
            self._print_row(library, [times.get(column, "-") for column in Column])
        self._print_row("Fastest peer / Polyglaze", [self._ratio(column) for column in Column])
        for library, reason in self._absent.items():
            print(f"{library}: {reason}")

    def _print_row(self, title: str, cells: list[str]) -> None:
        device = self._devices.get(title, self._device)
        print(f"{title:28}" + "".join(f"{cell:>16}" for cell in cells) + f"  {device}")

    def _ratio(self, column: Column) -> str:
        times = {library: best[column] for library, best in self._best.items() if column in best}
        ours = times.get(POLYGLAZE)
        peers = [times[peer.title] for peer in PEERS.values() if peer.title in times]
        return f"{min(peers) / ours:.2f} x" if ours and peers else "-"


def add_ours(board: Scoreboard, title: str, outcome: polyglaze_program.Outcome) -> None:
    for timing in outcome.timings:
        board.add(title, timing, outcome.device)
    kernels = f"kernels alone, passes: {outcome.passes}"
    print(f"{title:14}{kernels:43}{outcome.kernel_seconds * 1e3:9.3f} ms{'':14}{outcome.device}")


def time_peer(peer: Peer, pixels: Pixels, device: str, repeats: int) -> Iterator[Timing]:
    for form in importlib.import_module(peer.module).forms(pixels, device):
        yield measure(form, repeats)


def add_peer(board: Scoreboard, peer: Peer, timings: Iterator[Timing]) -> None:
    if importlib.util.find_spec(peer.package) is None:
        board.add_absence(peer.title, f"missing ({peer.package} is not installed)")
        return
    try:
        for timing in timings:
            board.add(peer.title, timing)
    except Exception as error:  # One broken peer should not cost the others' figures.
        traceback.print_exc()
        board.add_absence(peer.title, f"FAILED ({type(error).__name__}: {error})")
        board.failed = True


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def size(text: str) -> tuple[int, int]:
    width, height = text.split("x")
    return positive(width), positive(height)


def parse_arguments() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[1] / "build/bin/polyglaze_bench"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=size, default="6000x4000", help="default: %(default)s")
    parser.add_argument("--repeats", type=positive, default=21, help="timed runs of each form")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--device", default="auto", help="an id, a kind or part of a name")
    parser.add_argument(
        "--also", nargs="*", default=["gl-compute"], help="more devices to time Polyglaze on"
    )
    parser.add_argument("--program", type=Path, default=built, help="the path of polyglaze_bench")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    width, height = arguments.size
    pixels = pipeline.random_pixels(width, height)
    try:
        outcomes = [
            polyglaze_program.run(arguments.program.resolve(), device, pixels, arguments.repeats)
            for device in [arguments.device, *arguments.also]
        ]
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"cannot time Polyglaze: {error}", file=sys.stderr)
        return 1

    print(f"{pipeline.DESCRIPTION}, on {width}x{height} random RGBA8")
    print("Alpha is opaque. Polyglaze cannot know that and weights by it; the peers skip that.")
    print(f"Medians of {arguments.repeats} warm runs; the largest error in levels of 255.\n")
    ours = outcomes[0]
    board = Scoreboard(Reference(pixels), ours.device)
    for title, outcome in zip([POLYGLAZE, *arguments.also], outcomes, strict=True):
        add_ours(board, title, outcome)
    for peer in (PEERS[name] for name in arguments.peers):
        add_peer(board, peer, time_peer(peer, pixels, ours.device, arguments.repeats))
    board.print_summary()
    return 1 if board.failed else 0


if __name__ == "__main__":
    sys.exit(main())

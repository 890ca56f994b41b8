#!/usr/bin/env python3
"""Compiles each source file alone, with -Wshadow and warnings as errors.

A unity build hides a missing include, and cannot use -Wshadow. To be quick, this takes the commands
of the `each-file` preset, which has precompiled headers, and generates no code. Arguments limit it
to those files and folders.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/each-file"


@dataclass(frozen=True)
class Compilation:
    source: Path
    words: tuple[str, ...]

    def uses(self, header: "Compilation") -> bool:
        """Whether this includes the precompiled header that `header` makes."""
        return str(header.source.with_suffix("")) in self.words

    def succeeds(self) -> bool:
        words = list(self.words)
        if "-emit-pch" not in words:
            words[words.index("-c")] = "-fsyntax-only"
        return subprocess.run(words, cwd=BUILD, check=False).returncode == 0


def read_compilations() -> list[Compilation]:
    entries = json.loads((BUILD / "compile_commands.json").read_text(encoding="utf-8"))
    return [Compilation(Path(one["file"]), tuple(shlex.split(one["command"]))) for one in entries]


def is_within(source: Path, paths: list[Path]) -> bool:
    is_generated = source.is_relative_to(ROOT / "build")
    return not is_generated and any(source.is_relative_to(path) for path in paths)


def all_succeed(compilations: list[Compilation]) -> bool:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(Compilation.succeeds, compilations))
    return all(results)


def main() -> int:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]] or [ROOT]
    subprocess.run(["cmake", "--preset", "each-file", "--log-level=warning"], cwd=ROOT, check=True)
    everything = read_compilations()
    # Some files belong to several targets. Once is enough.
    by_source = {one.source: one for one in reversed(everything) if is_within(one.source, paths)}
    files = [one for one in by_source.values() if one.source.suffix == ".cpp"]
    headers = [one for one in everything if "-emit-pch" in one.words]
    headers = [header for header in headers if any(one.uses(header) for one in files)]
    if not (all_succeed(headers) and all_succeed(files)):
        return 1
    print(f"Each of {len(files)} files compiles alone.")
    return 0


if __name__ == "__main__":
    sys.exit(main())

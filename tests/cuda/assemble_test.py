"""Assembles the PTX that we write with NVIDIA's ptxas, for the oldest GPUs and for recent ones.

The modules are those of each built-in filter's example, and all that the given commands load into
the mock of libcuda.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from document_filters import load_filters

MAXWELL = 50
BLACKWELL = 120
IDENTITY_CUBE = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n"


def modules_of_filters(polyglaze: Path, target: str, folder: Path) -> dict[str, str]:
    """Maps the text of each module to a name for it."""
    modules: dict[str, str] = {}
    for builtin in load_filters(polyglaze):
        for table in re.findall(r"\w+\.cube", " ".join(builtin.example_steps)):
            (folder / table).write_text(IDENTITY_CUBE)
        listing = subprocess.check_output(
            [polyglaze, "compile", f"--target={target}", *builtin.example_steps],
            cwd=folder,
            text=True,
        )
        passes = re.findall(r"^\.version.*?^}$", listing, re.MULTILINE | re.DOTALL)
        if not passes:
            sys.exit(f"{builtin.name} gave no PTX:\n{listing}")
        modules |= {text + "\n": f"{builtin.name}-{index}" for index, text in enumerate(passes)}
    return modules


def modules_of_command(command: list[str], folder: Path) -> dict[str, str]:
    name = Path(command[0]).name
    kept = folder / name
    kept.mkdir()
    environment = os.environ | {"MOCK_CUDA_KEEP_MODULES": str(kept)}
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    modules = {path.read_text(): f"{name}-{path.stem}" for path in kept.iterdir()}
    if not modules:
        sys.exit(f"{name} loaded no module")
    return modules


def target_of(module: str) -> int:
    """The oldest architecture that the module claims to run on."""
    return int(re.findall(r"^\.target sm_(\d+)", module, re.MULTILINE)[0])


def assembles(ptxas: str, path: Path, architecture: int) -> bool:
    """Optimization would take several times as long, and is not what finds mistakes."""
    options = [f"--gpu-name=sm_{architecture}", "--warning-as-error", "--opt-level=0"]
    run = subprocess.run([ptxas, *options, path, "--output-file", path.with_suffix(".cubin")])
    return run.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptxas")
    parser.add_argument("polyglaze", type=Path)
    parser.add_argument("commands", nargs="*", type=shlex.split)
    arguments = parser.parse_args()
    if not Path(arguments.ptxas).is_file():
        sys.exit("ptxas is missing; run scripts/make-venv.sh, and configure again")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for_maxwell = modules_of_filters(arguments.polyglaze, "cuda-minimal", folder)
        for_recent = modules_of_filters(arguments.polyglaze, "cuda", folder)
        modules = for_maxwell | for_recent
        for command in arguments.commands:
            modules |= modules_of_command(command, folder)
        failures = []
        for text, module in modules.items():
            path = folder / f"{module}.ptx"
            path.write_text(text)
            oldest = MAXWELL if text in for_maxwell else target_of(text)
            is_only_for_old_gpus = text in for_maxwell and text not in for_recent
            for architecture in (oldest,) if is_only_for_old_gpus else (oldest, BLACKWELL):
                if not assembles(arguments.ptxas, path, architecture):
                    failures.append(f"{module} for sm_{architecture}")
    if failures:
        sys.exit(f"ptxas refused {', '.join(failures)}")
    print(f"{len(modules)} modules assemble")


if __name__ == "__main__":
    main()

"""FetchContent, add_subdirectory and pip, each of which builds from the sources."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import APPLICATION, CMAKE_ARGS, ROOT, check_job, libraries_of, run


@pytest.fixture(autouse=True)
def _without_libvips(tmp_path, monkeypatch):
    """pkg-config is how the build would find it."""
    only = tmp_path / "pkgconfig"
    only.mkdir()
    (only / "libxxhash.pc").symlink_to(run("pkg-config", "--path", "libxxhash").strip())
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(only))
    assert subprocess.run(["pkg-config", "--exists", "vips-cpp"]).returncode != 0


@pytest.mark.parametrize(
    ("way", "languages"), [("FetchContent", "C;CXX"), ("add_subdirectory", "C")]
)
def test_as_a_part_of_another_project(way, languages, repository):
    options = (f"-DWAY={way}", f"-DLANGUAGES={languages}", f"-DSOURCE={repository}")
    run("cmake", "-S", APPLICATION, "-B", "build", *options, *shlex.split(CMAKE_ARGS))
    run("cmake", "--build", "build")

    check_job("build/job_cpp" if "CXX" in languages else "build/job_c")


def test_a_wheel_from_a_git_url(repository):
    pins = str(ROOT / "scripts/requirements.txt")
    maker = ROOT / "scripts/make-wheel.sh"
    run(maker, f"git+{repository.as_uri()}", ".", CMAKE_ARGS=CMAKE_ARGS, PIP_CONSTRAINT=pins)
    wheel = next(Path().glob("polyglaze-*-manylinux_*.whl"))
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(
        sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--no-compile", wheel
    )
    package = next(Path("venv").resolve().glob("lib/*/site-packages/polyglaze"))

    check_job("venv/bin/python", APPLICATION / "job.py")
    assert {"py.typed", "_core.pyi"} <= {file.name for file in package.iterdir()}
    for name, file in libraries_of(next(package.glob("_core*.so"))).items():
        is_the_systems = name.startswith(
            ("linux-", "/lib", "libc.", "libm.", "libstdc++", "libgcc")
        )
        assert is_the_systems or file.is_relative_to(package.parent), name

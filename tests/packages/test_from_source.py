"""FetchContent, add_subdirectory and pip, each of which builds from the sources."""

import shlex
import shutil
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
    for package in ("lcms2", "libxxhash"):
        (only / f"{package}.pc").symlink_to(run("pkg-config", "--path", package).strip())
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(only))
    assert subprocess.run(["pkg-config", "--exists", "vips-cpp"]).returncode != 0


def build_application(way, languages, source):
    options = (f"-DWAY={way}", f"-DLANGUAGES={languages}", f"-DSOURCE={source}")
    run("cmake", "-S", APPLICATION, "-B", "build", *options, *shlex.split(CMAKE_ARGS))
    run("cmake", "--build", "build")


def test_add_subdirectory_in_a_project_of_c_alone(repository):
    build_application("add_subdirectory", "C", repository)

    check_job("build/job_c")


def test_fetch_content_and_the_application_installs_just_what_it_needs(repository):
    build_application("FetchContent", "C;CXX", repository)
    check_job("build/job_cpp")
    run("cmake", "--install", "build", "--prefix", "shipped")
    shutil.rmtree("build")
    shutil.rmtree("cache")

    check_job("shipped/bin/job_c")
    names = {file.name.split(".")[0] for file in Path("shipped").glob("*/*")}
    assert names == {"job_c", "libpolyglaze", "libpolyglaze-native", "polyglaze-probe"}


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
    loaded = libraries_of(next(package.glob("_core*.so")))
    for name, file in (loaded | libraries_of(package / "libpolyglaze-native.so")).items():
        is_the_systems = name.startswith(
            ("linux-", "/lib", "libc.", "libm.", "libstdc++", "libgcc", "libz.")
        )
        assert is_the_systems or file.is_relative_to(package.parent), name

"""`cmake --install` and the .deb, from C, C++ and the command line."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import reference
from support import APPLICATION, BUILD, PHOTO, ROOT, check_job, libraries_of, run, without_drivers

MAIN_JOB = "unsharp sigma=2 amount=0.8 exposure stops=0.3 saturation amount=1.2"

C_HEADERS = ("polyglaze", "vulkan")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("polyglaze_*.deb"))


def install_with_cmake(folder, _request):
    run("cmake", "--install", BUILD, "--prefix", folder / "first place")
    return (folder / "first place").rename(folder / "moved here")


def install_the_deb(folder, request):
    """Into a root of its own, which lacks the dependencies and a shell for running ldconfig."""
    root = ("--root", folder, "--log", folder / "log", "--force-not-root", "--force-bad-path")
    run("dpkg", *root, "--unpack", request.getfixturevalue("deb"))
    return folder / "usr"


@pytest.fixture(scope="module", params=[install_with_cmake, install_the_deb])
def prefix(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("root"), request)


@pytest.mark.parametrize("languages", ["C", "C;CXX"])
def test_find_package(prefix, languages):
    options = ("-DWAY=find_package", f"-DLANGUAGES={languages}", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "-S", APPLICATION, "-B", "build", *options)
    run("cmake", "--build", "build")
    job = "build/job_cpp" if "CXX" in languages else "build/job_c"

    check_job(job)
    assert libraries_of(job)["libpolyglaze.so.0"].is_relative_to(prefix)


def test_pkg_config(prefix):
    def ask(*questions):
        folder = str(next(prefix.rglob("pkgconfig")))
        return shlex.split(run("pkg-config", *questions, "polyglaze", PKG_CONFIG_PATH=folder))

    rpath = f"-Wl,-rpath,{ask('--variable=libdir')[0]}"
    run("cc", "-std=c99", APPLICATION / "job.c", "-o", "job", *ask("--cflags", "--libs"), rpath)

    check_job("./job")
    assert Path(ask("--variable=opencl_platform")[0]).is_file()


def test_the_helper_is_found_after_a_change_of_folder(prefix):
    library = os.path.relpath(next(prefix.rglob("libpolyglaze.so.0")))
    code = f"""import ctypes, os
pgz = ctypes.CDLL({library!r})
os.chdir("/")
device, info = ctypes.c_void_p(), (ctypes.c_uint8 * 104)(104)
pgz.pgz_device_find(b"opencl", ctypes.byref(device))
pgz.pgz_device_get_info(device, info)
print("was_probed:", info[52])"""

    assert run(sys.executable, "-c", code) == "was_probed: 1\n"


def test_the_command_also_through_a_link(prefix):
    Path("link").symlink_to(prefix / "bin" / "polyglaze")
    PIL.Image.fromarray(PHOTO).save("in.png")

    run("./link", "run", "in.png", "out.png", *MAIN_JOB.split(), **without_drivers())

    reference.assert_within_a_level(np.array(PIL.Image.open("out.png")), reference.main_job(PHOTO))
    assert libraries_of(prefix / "bin" / "polyglaze")["libpolyglaze.so.0"].is_relative_to(prefix)
    devices = json.loads(run("./link", "devices", "--json"))
    assert next(device for device in devices if device["api"] == "opencl")["probed"]
    assert "Polyglaze" in run("./link", "exec", "--", "clinfo", "--list")


def test_the_platform_is_not_registered(prefix):
    assert not [path for path in prefix.parent.rglob("*") if path.suffix == ".icd"]


def test_the_library_exports_the_c_header_and_nothing_of_other_projects(prefix):
    header = "".join((ROOT / f"include/polyglaze/{name}.h").read_text() for name in C_HEADERS)
    listing = run("nm", "-DC", "--defined-only", "-j", next(prefix.rglob("libpolyglaze.so.0")))
    others = {
        name
        for name in listing.splitlines()
        if not re.match("POLYGLAZE_|(.* for )?polyglaze::", name)
    }

    assert others == {
        f"{name}@@POLYGLAZE_C_0" for name in re.findall(r"PGZ_API [^(\n]*?(pgz_\w+)\(", header)
    }


def test_apt_can_meet_the_dependencies_of_the_deb_and_its_script_registers_nothing(deb):
    run("dpkg-deb", "--control", deb, "control")

    assert "libvips" in run("dpkg-deb", "--field", deb, "Depends")
    assert "Inst polyglaze" in run("apt-get", "install", "--simulate", "--reinstall", deb)
    assert "OpenCL" not in Path("control/postinst").read_text()

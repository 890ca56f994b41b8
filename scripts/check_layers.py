#!/usr/bin/env python3
"""Checks that each folder includes only what docs/architecture.md lets it, and that every
system call is under src/os."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The public headers that are plain data, which every layer may use.
PLAIN_NAMES = (
    "color_space",
    "device_info",
    "error",
    "export",
    "extent",
    "kernel_parameter",
    "native",
    "parameter",
    "pixels",
    "policy",
    "probing",
    "region",
    "split",
    "statistics",
    "texels",
    "vulkan_handles",
)
PLAIN = {f"polyglaze/{name}.hpp" for name in PLAIN_NAMES} | {"polyglaze/cl_polyglaze.h"}

# For each folder, the first components of the project's headers that it may include.
ALLOWED = {
    "include/polyglaze": {"polyglaze"},
    "src/base": {"base", "os"},
    "src/os": {"base", "os"},
    "src/hal": {"base", "os", "hal"},
    "src/drivers": {"base", "os", "hal", "drivers"},
    "src/runtime": {"base", "os", "hal", "drivers", "runtime"},
    "src/compiler": {"base", "os", "hal", "compiler"},
    "src/compute": {"base", "os", "hal", "runtime", "compiler", "compute"},
    "src/image": {"base", "os", "hal", "runtime", "compiler", "compute", "image"},
    "src/api": {
        *("base", "os", "drivers", "runtime", "compiler", "compute", "image", "api"),
        "polyglaze",
    },
    "frontends/c": {"os", "polyglaze"},
    "frontends/cli": {"os", "polyglaze"},
    "frontends/python": {"polyglaze"},
    "frontends/halide": {"base", "os", "hal", "drivers", "runtime", "compute", "api", "polyglaze"},
    "frontends/probe": {"base", "os", "runtime", "api", "polyglaze"},
    "frontends/opencl": {"base", "os", "hal", "drivers", "runtime", "compute"},
}

# The folders of src/image. Each may include only itself and those before it.
IMAGE_FOLDERS = ("pixels", "graph", "plan", "codegen", "io", "check", "render", "pipeline")

MAX_FILES_IN_FOLDER = 30

LIBRARIES_OF_COMMAND = (
    "CLI avif exempi gif_lib.h glib.h jerror.h jpeglib.h jxl libexif libheif libiptcdata "
    "MagickWand netpbm nlohmann openjpeg.h png.h tiff.h tiffio.h vips wand webp zlib.h"
)

# For other projects' headers, the folders that may include them. Any header that is neither listed
# here nor one of standard C++ counts as the operating system's.
FOREIGN = {
    "boost": ("src/",),
    "CL": ("src/drivers/opencl/", "include/polyglaze/cl_polyglaze.h"),
    "EGL": ("src/drivers/gl/",),
    "elf.h": ("src/drivers/native/code/",),
    "emmintrin.h": ("src/base/bulk_copy.cpp",),
    "fmt": ("src/", "frontends/"),
    "GL": ("src/drivers/gl/",),
    "glslang": ("src/compiler/",),
    "lcms2.h": ("src/image/pixels/color/",),
    "lcms2_plugin.h": ("src/image/pixels/color/",),
    "llvm": ("src/drivers/native/llvm/",),
    "llvm-c": ("src/drivers/native/llvm/",),
    "nanobind": ("frontends/python/",),
    "spirv": ("src/compiler/",),
    "spirv-tools": ("src/compiler/",),
    "vulkan": ("src/drivers/vulkan/",),
    "xxhash.h": ("src/base/",),
    **dict.fromkeys(("stdbool.h", "stddef.h", "stdint.h"), ("include/polyglaze/polyglaze.h",)),
    **dict.fromkeys(LIBRARIES_OF_COMMAND.split(), ("frontends/cli/",)),
}

# The only folders that may include the operating system's headers, or those of a port.
PORTS = ("src/os/posix/",)

# The functions of the operating system that glibc also declares in standard C++'s headers.
SYSTEM_CALL = re.compile(
    r"(?<![\w.>])(fdopen|fileno|fopencookie|fseeko|ftello|getenv|mkdtemp|mko?stemp|popen"
    r"|posix_\w+|pthread_\w+|realpath|setenv|unsetenv)\("
)

# The driver interface names no API, except in its list of languages. Nor do the files that find
# and probe devices, and the runtime knows the drivers only through their registry.
API_NAME = re.compile(r"\bE?GL\b|opengl|opencl|glsl|\bspir|vulkan|cuda|\b[cg]l_", re.IGNORECASE)
DISCOVERY = ("device_list", "probe", "process")
API_NEUTRAL = ("src/hal/", *(f"src/runtime/devices/{stem}" for stem in DISCOVERY))
LIST_OF_LANGUAGES = "src/hal/code_format.hpp"
DRIVERS_HEADER = re.compile(r'^#include "(drivers/\w+/.+)"', re.MULTILINE)

INCLUDE = re.compile(r'^#include (["<])(.+)[">]', re.MULTILINE)


def is_beside(path: Path, header: str) -> bool:
    """Whether a header lies in the file's own folder, or anywhere in its own front end."""
    parts = path.relative_to(ROOT).parts
    folders = [path.parent, ROOT.joinpath(*parts[:2])] if parts[0] == "frontends" else [path.parent]
    return any((folder / header).is_file() for folder in folders)


def folders_for_system_header(header: str) -> tuple[str, ...]:
    """Who may include a header that is written in angle brackets."""
    if header.startswith(("Iex", "Imf")):  # OpenEXR's headers are in no folder.
        return ("frontends/cli/",)
    is_standard = re.fullmatch("[a-z_]+", header) and header != "csignal"
    return FOREIGN.get(header.split("/", maxsplit=1)[0], ("",) if is_standard else PORTS)


def image_rank(name: str) -> int:
    return IMAGE_FOLDERS.index(name.split("/")[2])


def crowded_folders() -> Iterator[str]:
    counts = Counter(path.parent for path in (ROOT / "src").rglob("*") if path.is_file())
    for folder, count in counts.items():
        if count > MAX_FILES_IN_FOLDER:
            yield f"{folder.relative_to(ROOT)} has {count} files; split it"


def faults_in(path: Path) -> Iterator[str]:
    name = path.relative_to(ROOT).as_posix()
    allowed = ALLOWED.get("/".join(name.split("/")[:2]))
    if allowed is None:
        yield f"{name} is in no layer"
        return
    text = path.read_text(encoding="utf-8")
    for bracket, header in INCLUDE.findall(text):
        if bracket == "<":
            fine = name.startswith(folders_for_system_header(header))
        elif f"src/{header}".startswith(PORTS):
            fine = name.startswith(PORTS)
        elif name.startswith("src/image/") and header.startswith("image/"):
            fine = image_rank(f"src/{header}") <= image_rank(name)
        else:
            fine = header.split("/")[0] in allowed or header in PLAIN or is_beside(path, header)
        if not fine:
            yield f"{name} may not include {header}"
    if name.startswith(API_NEUTRAL) and name != LIST_OF_LANGUAGES:
        yield from (f"{name} may not name an API: {word}" for word in API_NAME.findall(text))
    if name.startswith("src/runtime/"):
        yield from (f"{name} may not include {header}" for header in DRIVERS_HEADER.findall(text))
    if "boost/container/" in text and name != "src/base/small_vector.hpp":
        yield f"{name} must take its small vectors from base/small_vector.hpp"
    if not name.startswith("src/os/"):
        for function in SYSTEM_CALL.findall(text):
            yield f"{name} may not call {function}, which belongs under src/os"


def main() -> int:
    folders = ("include", "src", "frontends")
    everything = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    paths = sorted(path for path in everything if path.suffix in (".cpp", ".hpp", ".h"))
    faults = [fault for path in paths for fault in faults_in(path)] + list(crowded_folders())
    print("\n".join(faults) or f"The layers hold in {len(paths)} files.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

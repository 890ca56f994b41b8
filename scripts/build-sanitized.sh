#!/bin/sh
# Builds the libraries with ASan and UBSan.
set -eu
cd "$(dirname "$0")/.."

cmake --preset sanitize --log-level=warning
cmake --build build/sanitize --target polyglaze polyglaze_halide polyglaze_opencl

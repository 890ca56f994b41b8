#!/bin/sh
# fuzz.sh SECONDS [TARGET...] runs libFuzzer on each target for that long. Failing inputs are saved
# in build/fuzz/findings; once the bug is fixed, keep the file in tests/fuzz/corpus/TARGET.
set -eu
cd "$(dirname "$0")/.."

seconds=$1
shift
[ $# -gt 0 ] || set -- pragmas filter kernel spirv cache cube steps halide

scripts/install-packages.sh build test fuzz
cmake --preset fuzz --log-level=warning
cmake --build build/fuzz --target fuzzer

grown=build/fuzz/corpus
mkdir -p build/fuzz/findings $grown/pragmas $grown/filter $grown/kernel $grown/spirv
cp kernels/*.glsl $grown/pragmas
cp kernels/*.glsl $grown/filter
cp examples/kernels/*.comp $grown/kernel
for source in examples/kernels/*.comp tests/fuzz/corpus/kernel/*.comp; do
    glslangValidator --quiet -V -R --auto-map-locations --auto-map-bindings "$source" \
        -o "$grown/spirv/$(basename "$source" .comp).spv"
done

for target in "$@"; do
    mkdir -p "$grown/$target"
    kept=tests/fuzz/corpus/$target
    [ -d "$kept" ] || kept=$grown/$target
    FUZZ_TARGET=$target POLYGLAZE_CACHE_DIR=/dev/null build/fuzz/bin/fuzzer \
        -max_total_time="$seconds" -timeout=20 -dict=tests/fuzz/glsl.dict \
        -artifact_prefix="build/fuzz/findings/$target-" \
        "$grown/$target" "$kept"
done

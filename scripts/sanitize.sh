#!/bin/sh
# Runs the test programs that `make test` built against libraries with ASan and UBSan. That is much
# quicker than building the tests with sanitizers too, which the `sanitize` preset can also do.
set -eu
cd "$(dirname "$0")/.."

scripts/build-sanitized.sh

libraries=$PWD/build/sanitize/lib
sanitizer="$(c++ -print-file-name=libasan.so):$(c++ -print-file-name=libstdc++.so)"
lavapipe=$(ls /usr/share/vulkan/icd.d/lvp_icd*.json)

# Start with an empty cache, so that our compiler runs.
rm -rf build/sanitize/cache
export XDG_CACHE_HOME="$PWD/build/sanitize/cache"
# Use only PoCL. Other drivers leak from modules that they have unloaded, which no suppression can
# match.
export POLYGLAZE_OPENCL_VENDORS=pocl.icd VK_DRIVER_FILES=:
export ASAN_OPTIONS=intercept_tls_get_addr=0
export LSAN_OPTIONS="suppressions=$PWD/tests/driver_leaks.supp:print_suppressions=0"
# Skip the tests of the largest images, which take no path that smaller ones do not.
export GTEST_FILTER='-*LeavesNoSeams*:Together*' GTEST_BRIEF=1

sanitized() {
    env LD_PRELOAD="$sanitizer" LD_LIBRARY_PATH="$libraries" "$@"
}

on_native() {
    sanitized POLYGLAZE_TEST_DEVICES=^native build/bin/device_tests
    sanitized POLYGLAZE_TEST_DEVICES=^native build/bin/compute_tests
    sanitized LD_LIBRARY_PATH="$libraries:$PWD/build/mock-cuda" build/bin/cuda_embedding_tests
}

on_the_rest() {
    # With the setting of `make test`, PoCL finds these kernels in its cache.
    sanitized POLYGLAZE_TEST_DEVICES=^opencl POCL_WORK_GROUP_SPECIALIZATION=0 build/bin/device_tests
    sanitized POLYGLAZE_TEST_DEVICES=^opencl build/bin/compute_tests
    sanitized POLYGLAZE_TEST_DEVICES=^opencl GTEST_FILTER='-*CGl*:CFailover.*' build/bin/c_tests
    sanitized POLYGLAZE_OPENCL_VENDORS="$PWD/build/lib/libmock_opencl.so" MOCK_FAULTS=1 MOCK_GPU=1 \
        'POCL_DEVICES=pthread pthread' POCL_WORK_GROUP_SPECIALIZATION=0 build/bin/process_client each-call
    sanitized 'POLYGLAZE_TEST_DEVICES=^gl-compute.*OpenGL 4' build/bin/compute_tests
    sanitized OCL_ICD_VENDORS="$libraries/libpolyglaze-opencl.so" POLYGLAZE_TEST_OPENCL_DEVICES=1 \
        build/bin/platform_tests
    # These tests destroy Mesa's contexts. They count GL and OpenCL objects instead of checking for
    # leaks.
    sanitized ASAN_OPTIONS=detect_leaks=0 'POCL_DEVICES=pthread pthread' build/bin/embedding_tests
    sanitized ASAN_OPTIONS=detect_leaks=0 POLYGLAZE_DEVICE=vulkan VK_DRIVER_FILES="$lavapipe" \
        build/bin/vulkan_embedding_tests
    sanitized ASAN_OPTIONS=detect_leaks=0 build/bin/halide_tests
}

on_native &
on_the_rest
wait $!

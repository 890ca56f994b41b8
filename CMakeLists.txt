cmake_minimum_required(VERSION 3.25)
project(polyglaze VERSION 0.1.0 LANGUAGES CXX)

option(POLYGLAZE_BUILD_CLI "Build the polyglaze command, which needs libvips" ${PROJECT_IS_TOP_LEVEL})
option(POLYGLAZE_BUILD_TESTS "Build the tests, the examples and the benchmark" OFF)
option(POLYGLAZE_STRICT "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# In a unity build, one file's names would seem to shadow another's.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<NOT:$<BOOL:${CMAKE_UNITY_BUILD}>>:-Wshadow>
                    $<$<BOOL:${POLYGLAZE_STRICT}>:-Werror>)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)

add_subdirectory(src)
add_subdirectory(frontends/halide)
add_subdirectory(frontends/opencl)
add_subdirectory(frontends/probe)
if(POLYGLAZE_BUILD_CLI)
    add_subdirectory(frontends/cli)
endif()
if(POLYGLAZE_BUILD_TESTS)
    enable_testing()
    find_package(GTest REQUIRED)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()

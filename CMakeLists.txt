cmake_minimum_required(VERSION 3.25)
project(polyglaze VERSION 0.1.0 LANGUAGES CXX
    DESCRIPTION "GLSL image filters and compute kernels on CPUs, OpenCL and OpenGL")

option(POLYGLAZE_BUILD_CLI "Build the polyglaze command, which needs libvips" ${PROJECT_IS_TOP_LEVEL})
option(POLYGLAZE_BUILD_NATIVE "Build the compiler of the native CPU device, which needs LLVM" ON)
option(POLYGLAZE_BUILD_PYTHON "Build the Python package, which needs nanobind" OFF)
option(POLYGLAZE_BUILD_TESTS "Build the tests, the examples and the benchmark" OFF)
option(POLYGLAZE_INSTALL_ALL "Install more than the library, its helper and its compiler" ${PROJECT_IS_TOP_LEVEL})
option(POLYGLAZE_PRECOMPILE_HEADERS "Precompile the standard headers" OFF)
option(POLYGLAZE_STRICT "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# The standard headers take longer than our code, so a unity build is several times faster.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# It does not follow the version, since C programs run with every later release.
set(soversion 0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${POLYGLAZE_STRICT}>:-Werror>)
# In a unity build, one file's names would seem to shadow another's. GCC's -Wshadow would also object
# to every constructor whose parameter is named after a member.
if(NOT CMAKE_UNITY_BUILD)
    add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wshadow>)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)

add_subdirectory(src)
add_subdirectory(frontends/c)
add_subdirectory(frontends/halide)
add_subdirectory(frontends/opencl)
add_subdirectory(frontends/probe)
if(POLYGLAZE_BUILD_CLI)
    add_subdirectory(frontends/cli)
endif()
if(POLYGLAZE_BUILD_PYTHON)
    add_subdirectory(frontends/python)
endif()

include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian.cmake)
endif()

if(POLYGLAZE_BUILD_TESTS)
    enable_language(C)
    enable_testing()
    find_package(GTest REQUIRED)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()

if(POLYGLAZE_PRECOMPILE_HEADERS)
    include(cmake/precompile.cmake)
    polyglaze_precompile_headers(${PROJECT_SOURCE_DIR})
endif()

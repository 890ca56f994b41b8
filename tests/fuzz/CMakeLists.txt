# The corpus has seeds, and each input that once found a fault. scripts/fuzz.sh looks for more.
set(frontends ${PROJECT_SOURCE_DIR}/frontends)
set(parsers cli/files/file_set.cpp cli/steps.cpp cli/values.cpp halide/gl/compute_source.cpp
    halide/gl/fragment_source.cpp opencl/programs/binary_format.cpp opencl/dispatch/status.cpp)
list(TRANSFORM parsers PREPEND ${frontends}/)
list(APPEND parsers ${PROJECT_SOURCE_DIR}/src/os/posix/command/file_attributes.cpp)

if(CMAKE_CXX_FLAGS_DEBUG MATCHES "fuzzer")
    add_executable(fuzzer fuzzer.cpp targets.cpp ${parsers})
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
    add_executable(fuzzer fuzzer.cpp replay.cpp targets.cpp ${parsers})
    polyglaze_add_test(fuzz-findings fuzzer ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
endif()
target_include_directories(fuzzer PRIVATE ${frontends}/cli ${frontends}/halide ${frontends}/opencl)
target_link_libraries(fuzzer PRIVATE polyglaze_objects)

add_library(ptx_interpreter OBJECT
    interpreter/accesses.cpp interpreter/conversions.cpp interpreter/integers.cpp
    interpreter/launch.cpp interpreter/parser.cpp interpreter/reals.cpp interpreter/tokens.cpp
    interpreter/warp_wide.cpp)
target_include_directories(ptx_interpreter PUBLIC
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_options(ptx_interpreter PRIVATE -O2)
target_link_libraries(ptx_interpreter PUBLIC fmt::fmt)

# A mock of NVIDIA's driver. See mock/state.hpp.
add_library(mock_cuda SHARED
    mock/events.cpp mock/graphs.cpp mock/kernels.cpp mock/memory.cpp mock/state.cpp
    mock/streams.cpp mock/work.cpp)
target_link_libraries(mock_cuda PRIVATE ptx_interpreter)
set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${mock_cuda_folder})

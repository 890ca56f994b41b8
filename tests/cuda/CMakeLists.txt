add_library(ptx_interpreter OBJECT
    interpreter/accesses.cpp interpreter/conversions.cpp interpreter/integers.cpp
    interpreter/launch.cpp interpreter/parser.cpp interpreter/reals.cpp interpreter/tokens.cpp
    interpreter/warp_wide.cpp)
target_include_directories(ptx_interpreter PUBLIC
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_options(ptx_interpreter PRIVATE -O2)
target_link_libraries(ptx_interpreter PUBLIC fmt::fmt-header-only)

# A mock of NVIDIA's driver. See mock/state.hpp.
add_library(mock_cuda SHARED
    mock/events.cpp mock/graphs.cpp mock/kernels.cpp mock/memory.cpp mock/state.cpp
    mock/streams.cpp mock/work.cpp)
target_link_libraries(mock_cuda PRIVATE ptx_interpreter)
# With an `operator new` of its own, it adds nothing to the allocations that some tests count.
target_link_options(mock_cuda PRIVATE
    -static-libstdc++ LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/mock/exports.map)
set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${mock_cuda_folder})

# The mock's own rules, and what only its counters can show of the driver.
add_executable(cuda_tests driver_test.cpp mock_test.cpp)
target_include_directories(cuda_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuda_tests PRIVATE mock_cuda test_harness)

# Registers a test on the mock's first device. The suites have only their quick tests here, since
# the interpreter is slow. Whole, they are for a real GPU.
set(on_mock ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${mock_cuda_folder}
    POLYGLAZE_DEVICE=cuda "POLYGLAZE_TEST_DEVICES=^cuda:0 .Mock")
function(polyglaze_add_cuda_test name target)
    polyglaze_add_test(${name} ${on_mock} $<TARGET_FILE:${target}> ${ARGN})
endfunction()

polyglaze_add_test(cuda ${on_mock} MOCK_CUDA_DEVICES=3 $<TARGET_FILE:cuda_tests>)
# A folder without manifests hides Vulkan's devices, which have a test of their own.
polyglaze_add_test(drivers-cuda ${on_mock} ${no_leak_check} VK_DRIVER_FILES=${mock_cuda_folder}
    $<TARGET_FILE:driver_tests>
    --gtest_filter=-*Drawing*:*Vulkan*)
polyglaze_add_cuda_test(embedding-cuda cuda_embedding_tests)
polyglaze_add_cuda_test(compiler-cuda compiler_tests --gtest_filter=Devices.*:On/*)
polyglaze_add_cuda_test(schedules-cuda schedule_tests)
polyglaze_add_cuda_test(compute-cuda compute_tests --gtest_filter=-Together*)
polyglaze_add_cuda_test(device-cuda device_tests
    --gtest_filter=Devices.*:On/*:-*Budgets*:*LeavesNoSeams*:*PinnedImages*:*AMovingSigma*)
polyglaze_add_cuda_test(filters-cuda filter_tests
    --gtest_filter=Devices.*:On/*:-*AStrongReduction*)

set(example_commands)
foreach(name IN ITEMS reduction prefix_sum matrix_product n_body)
    list(APPEND example_commands
        "'$<TARGET_FILE:example_${name}>' '${PROJECT_SOURCE_DIR}/examples/kernels/${name}.comp'")
endforeach()

# NVIDIA's assembler, from scripts/requirements.txt. The last release of CUDA 12 still has Maxwell.
if(POLYGLAZE_BUILD_CLI)
    set(venv ${PROJECT_SOURCE_DIR}/build/venv)
    file(GLOB ptxas_folders ${venv}/lib/python*/site-packages/nvidia/cuda_nvcc/bin)
    find_program(POLYGLAZE_PTXAS ptxas PATHS ${ptxas_folders} NO_DEFAULT_PATH)
    polyglaze_add_test(ptxas ${on_mock} MOCK_CUDA_ARCHITECTURE=50
        python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/assemble_test.py
        ${POLYGLAZE_PTXAS} $<TARGET_FILE:polyglaze_cli> ${example_commands}
        "'$<TARGET_FILE:compiler_tests>' --gtest_filter=On/*"
        "'$<TARGET_FILE:compute_tests>' --gtest_filter=On/*")
endif()

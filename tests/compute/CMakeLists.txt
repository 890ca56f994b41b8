add_executable(compute_tests
    arguments_test.cpp atomics_test.cpp buffers_test.cpp divergent_program.cpp kernel_test.cpp
    native_test.cpp random_program.cpp random_program_test.cpp shared_launches_test.cpp
    shared_renders_test.cpp sized_types_test.cpp subgroups_test.cpp task_graph_test.cpp
    textures_test.cpp)
target_link_libraries(compute_tests PRIVATE test_harness)

# Modules that other compilers than ours have made. The tests find them beside themselves.
find_program(glslang_program glslangValidator REQUIRED)
find_program(clang_program NAMES clang-15 clang REQUIRED)  # PoCL reads no bitcode newer than its LLVM.
add_custom_command(TARGET compute_tests POST_BUILD
    COMMAND ${glslang_program} --quiet -V -g0 ${CMAKE_CURRENT_SOURCE_DIR}/nameless.comp
            -o $<TARGET_FILE_DIR:compute_tests>/nameless.spv
    COMMAND ${glslang_program} --quiet -V -gV ${CMAKE_CURRENT_SOURCE_DIR}/nameless.comp
            -o $<TARGET_FILE_DIR:compute_tests>/debuggable.spv
    COMMAND ${clang_program} -cl-std=CL1.2 -target spir64 -emit-llvm
            -c ${CMAKE_CURRENT_SOURCE_DIR}/twice.cl -o $<TARGET_FILE_DIR:compute_tests>/twice.bc
    VERBATIM)

set(suite $<TARGET_FILE:compute_tests>)
set(on_each_device ${suite} --gtest_filter=-Together*)
foreach(instructions IN LISTS instruction_sets)
    polyglaze_add_native_test(compute ${instructions} ${on_each_device})
endforeach()
polyglaze_add_test(compute-opencl
    ${CMAKE_COMMAND} -E env POLYGLAZE_TEST_DEVICES=^opencl ${on_each_device})
polyglaze_add_vulkan_test(compute-vulkan full ${on_each_device})
polyglaze_add_vulkan_test(compute-vulkan-minimal minimal ${on_each_device})
polyglaze_add_gl_test(compute-gl45 gl45 "^gl-compute.*llvmpipe.*OpenGL 4" ${on_each_device})
polyglaze_add_gl_test(compute-es31 es31 "^gl-compute.*llvmpipe.*ES 3.1" ${on_each_device})

# The native device, PoCL twice, rusticl, Vulkan, and GL.
polyglaze_add_test(together ${CMAKE_COMMAND} -E env --unset=POLYGLAZE_OPENCL_VENDORS
    "POCL_DEVICES=basic pthread" RUSTICL_ENABLE=llvmpipe POLYGLAZE_TEST_OPENCL_DEVICES=3
    ${no_leak_check} ${suite} --gtest_filter=Together*)
set_tests_properties(compute-opencl together PROPERTIES COST 50)

foreach(name IN ITEMS reduction prefix_sum matrix_product n_body)
    foreach(api IN ITEMS native opencl vulkan gl-compute)
        polyglaze_add_test(example-${name}-${api} ${CMAKE_COMMAND} -E env POLYGLAZE_DEVICE=${api}
            $<TARGET_FILE:example_${name}> ${PROJECT_SOURCE_DIR}/examples/kernels/${name}.comp)
    endforeach()
endforeach()
polyglaze_add_test(example-compaction-native ${CMAKE_COMMAND} -E env POLYGLAZE_DEVICE=native
    $<TARGET_FILE:example_compaction> ${PROJECT_SOURCE_DIR}/examples/kernels/compaction.comp)

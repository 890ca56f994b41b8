find_package(OpenCL REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(halide_library NAMES Halide14 Halide REQUIRED)
find_path(halide_headers Halide.h PATH_SUFFIXES halide14 REQUIRED)

add_executable(halide_generate generate.cpp)
target_include_directories(halide_generate SYSTEM PRIVATE ${halide_headers})
target_link_libraries(halide_generate PRIVATE ${halide_library})
# The generator is only a tool, and Halide leaks memory.
target_compile_options(halide_generate PRIVATE -fno-sanitize=all)
target_link_options(halide_generate PRIVATE -fno-sanitize=all)

set(pipelines cpu_halves.o openglcompute_halves.o)
foreach(name IN ITEMS stencil stages reduction types)
    list(APPEND pipelines cpu_${name}.o opencl_${name}.o openglcompute_${name}.o)
endforeach()
foreach(name IN ITEMS wide_types images sharpen)
    list(APPEND pipelines cpu_${name}.o opencl_${name}.o)
endforeach()
add_custom_command(OUTPUT ${pipelines} runtime.o runtime_with_opencl.o COMMAND halide_generate)

# Halide's core runtime alone, and with its own OpenCL module.
add_library(halide_pipelines STATIC ${pipelines})
add_library(halide_runtime STATIC runtime.o)
add_library(halide_runtime_with_opencl STATIC runtime_with_opencl.o)
foreach(target IN ITEMS halide_pipelines halide_runtime halide_runtime_with_opencl)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(${target} SYSTEM INTERFACE ${halide_headers})
    target_link_libraries(${target} INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
# So that the generator runs only once.
add_dependencies(halide_runtime halide_pipelines)
add_dependencies(halide_runtime_with_opencl halide_pipelines)
set(with_our_modules halide_pipelines halide_runtime polyglaze::halide)
set(with_halides_module halide_pipelines halide_runtime_with_opencl polyglaze::halide)

add_library(halide_case OBJECT halide_case.cpp)
target_link_libraries(halide_case PUBLIC ${with_our_modules} GTest::gmock OpenCL::OpenCL)

add_executable(halide_tests
    buffers_test.cpp fragment_test.cpp gl_application_test.cpp opencl_test.cpp pipelines_test.cpp
    recording.cpp)
target_link_libraries(halide_tests PRIVATE
    gl_application test_harness halide_case nlohmann_json::nlohmann_json)
add_custom_command(TARGET halide_tests POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy_directory
    ${CMAKE_CURRENT_SOURCE_DIR}/recordings $<TARGET_FILE_DIR:halide_tests>/recordings)

add_executable(halide_hooks_tests hooks_test.cpp)
set_target_properties(halide_hooks_tests PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(halide_hooks_tests PRIVATE gl_application test_harness halide_case)

set(suite $<TARGET_FILE:halide_tests>)
polyglaze_add_test(halide-opencl ${suite} --gtest_filter=*OpenCl*)
polyglaze_add_gl_test(halide-gl45 gl45 "llvmpipe.*OpenGL 4"
    ${no_leak_check} ${suite} --gtest_filter=-*OpenCl*)
# Desktop GL 2.1 has no compute shaders, so the best device is then ES.
polyglaze_add_gl_test(halide-es31 es31 "llvmpipe.*ES 3.1"
    MESA_GL_VERSION_OVERRIDE=2.1 ${suite} --gtest_filter=*GlCompute*)
polyglaze_add_gl_test(halide-gl21 gl21 "llvmpipe.*OpenGL 2.1" ${suite} --gtest_filter=*GlFragment*)
polyglaze_add_gl_test(halide-es30 es30 "llvmpipe.*ES 3.0" "POLYGLAZE_DEVICE=OpenGL ES"
    POLYGLAZE_TEST_LACKED_BITS=16 ${suite} --gtest_filter=*GlFragment*:*EsFragment-In/*GlFragment)
polyglaze_add_gl_test(halide-es20 es20 "llvmpipe.*ES 2.0" "POLYGLAZE_DEVICE=OpenGL ES"
    POLYGLAZE_TEST_LACKED_BITS=16,32 ${suite} --gtest_filter=*GlFragment*:*EsFragment-In/*GlFragment)
polyglaze_add_test(halide-hooks
    ${CMAKE_COMMAND} -E env ${no_leak_check} $<TARGET_FILE:halide_hooks_tests>)

# The example and the benchmark need these pipelines too.
foreach(program IN ITEMS example_halide example_halide_linked_wrongly)
    add_executable(${program} ${PROJECT_SOURCE_DIR}/examples/halide/sharpen.cpp)
endforeach()
target_link_libraries(example_halide PRIVATE ${with_our_modules})
target_link_libraries(example_halide_linked_wrongly PRIVATE ${with_halides_module})
polyglaze_add_test(halide-example example_halide)
polyglaze_add_test(halide-wrong-link example_halide_linked_wrongly)
set_tests_properties(halide-wrong-link PROPERTIES PASS_REGULAR_EXPRESSION "Halide's own module")
polyglaze_add_test(halide-cache ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:example_halide>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/second_start.cmake)

foreach(program IN ITEMS halide_bench halide_bench_of_halide)
    add_executable(${program} EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/halide_bench.cpp)
    target_compile_options(${program} PRIVATE -O2)
    target_link_libraries(${program} PRIVATE fmt::fmt OpenCL::OpenCL)
endforeach()
target_link_libraries(halide_bench PRIVATE ${with_our_modules})
target_link_libraries(halide_bench_of_halide PRIVATE ${with_halides_module})

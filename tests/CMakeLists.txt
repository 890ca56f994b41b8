# Tests take much longer to optimize than to run.
add_compile_options($<$<CONFIG:Release>:-O0>)

include_directories(.)

# Tests share one folder for our cache and the drivers', and never touch the user's.
set(test_environment
    XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
    # Probing has tests of its own, and would slow down all that start with an empty cache.
    POLYGLAZE_PROBE=off
    # The compiler checks its IR after building it and after each optimization pass.
    POLYGLAZE_VERIFY_IR=1
    # GCC 12's leak checker can crash when it guesses the size of a loaded driver's thread storage.
    ASAN_OPTIONS=intercept_tls_get_addr=0
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/driver_leaks.supp:print_suppressions=0)

# Mesa leaks from a module that it has unloaded by the exit, where no suppression can name it. The
# tests that destroy its contexts themselves count GL's and OpenCL's objects instead.
set(no_leak_check ASAN_OPTIONS=detect_leaks=0)

# Registers a command as one test.
function(polyglaze_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)
endfunction()

# Registers a test that runs under Vulkan's validation layers, with their checks of synchronization.
# Any message of theirs fails it.
function(polyglaze_add_validated_test name)
    polyglaze_add_test(${name} ${ARGN})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
        VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
        VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED vulkan_validation
        FAIL_REGULAR_EXPRESSION "Validation (Error|Warning|Performance)")
endfunction()

# Vulkan's software driver, lavapipe, and the same with none of the optional features.
file(GLOB lavapipe_manifest /usr/share/vulkan/icd.d/lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json
    /usr/share/vulkan/icd.d/lvp_icd.json)
set(mock_vulkan_manifest ${CMAKE_CURRENT_BINARY_DIR}/mock_vulkan.json)
set(vulkan_full VK_DRIVER_FILES=${lavapipe_manifest})
set(vulkan_minimal VK_DRIVER_FILES=${mock_vulkan_manifest} MOCK_VULKAN_MINIMAL=1)
set(on_lavapipe ${CMAKE_COMMAND} -E env GALLIVM_PERF=nopt POLYGLAZE_DEVICE=vulkan
    POLYGLAZE_TEST_DEVICES=^vulkan.*llvmpipe)

# On a device of our own, the layers can also check synchronization from one submit to the next.
set(checks_across_submits "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:\
VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT")

# Registers a test on one such kind of Vulkan device.
function(polyglaze_add_vulkan_test name kind)
    polyglaze_add_validated_test(${name}
        ${on_lavapipe} ${vulkan_${kind}} ${checks_across_submits} ${ARGN})
endfunction()

# PoCL compiles each kernel again for its launch's size, a third of the time of tests that build many.
function(polyglaze_spare_pocl)
    set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
endfunction()

# Mesa's software driver plays each kind of GL. A kind needs a process of its own.
set(mesa_gl45)
set(mesa_gl21 MESA_GL_VERSION_OVERRIDE=2.1)
set(mesa_es31 MESA_GLES_VERSION_OVERRIDE=3.1)
set(mesa_es30 MESA_GLES_VERSION_OVERRIDE=3.0)
set(mesa_es20 MESA_GLES_VERSION_OVERRIDE=2.0
    "MESA_EXTENSION_OVERRIDE=-GL_OES_texture_float -GL_OES_texture_half_float \
-GL_OES_texture_float_linear -GL_OES_texture_half_float_linear -GL_EXT_texture_rg \
-GL_EXT_color_buffer_half_float")

# Registers a test on one such kind, and on the device of it that the pattern matches.
function(polyglaze_add_gl_test name kind device_pattern)
    # The images are small, so LLVM's optimizer would take far more time than it saves.
    polyglaze_add_test(${name} ${CMAKE_COMMAND} -E env GALLIVM_PERF=nopt ${mesa_${kind}}
        "POLYGLAZE_TEST_DEVICES=${device_pattern}" ${ARGN})
endfunction()

# An instruction set for each vector width that this machine has.
file(STRINGS /proc/cpuinfo cpu_flags REGEX "^flags" LIMIT_COUNT 1)
if(NOT cpu_flags)
    set(instruction_sets neon)
elseif(cpu_flags MATCHES " avx512vbmi ")
    set(instruction_sets sse2 avx2 avx512_vbmi)
elseif(cpu_flags MATCHES " avx512bw ")
    set(instruction_sets sse2 avx2 avx512)
elseif(cpu_flags MATCHES " avx2 ")
    set(instruction_sets sse2 avx2)
else()
    set(instruction_sets sse2)
endif()

# Registers a test on the native device. It fails unless that uses the given instruction set.
function(polyglaze_add_native_test name instructions)
    polyglaze_add_test(${name}-native-${instructions} ${CMAKE_COMMAND} -E env POLYGLAZE_DEVICE=native
        POLYGLAZE_CPU=${instructions} "POLYGLAZE_TEST_DEVICES=^native.* with ${instructions}[)]" ${ARGN})
endfunction()

# Some tests need a copy of the library beside which the native device's compiler is missing.
set(without_native ${PROJECT_BINARY_DIR}/without-native/lib)
add_custom_target(library_without_native
    COMMAND ${CMAKE_COMMAND} -E make_directory ${without_native}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_SONAME_FILE:polyglaze>
            $<TARGET_FILE:polyglaze_probe> ${without_native}
    DEPENDS polyglaze polyglaze_probe)

# The folder that holds a mock of libcuda.so.1. A test selects it with LD_LIBRARY_PATH.
set(mock_cuda_folder ${PROJECT_BINARY_DIR}/mock-cuda)

# Registers a program on test_harness once for each kind of device.
function(polyglaze_add_device_tests name target)
    set(suite $<TARGET_FILE:${target}>)
    foreach(instructions IN LISTS instruction_sets)
        polyglaze_add_native_test(${name} ${instructions} ${suite})
    endforeach()
    polyglaze_add_test(${name}-opencl
        ${CMAKE_COMMAND} -E env POLYGLAZE_TEST_DEVICES=^opencl ${suite})
    polyglaze_spare_pocl(${name}-opencl)
    polyglaze_add_vulkan_test(${name}-vulkan full ${suite})
    polyglaze_add_gl_test(${name}-gl45-compute gl45 "^gl-compute.*llvmpipe.*OpenGL 4" ${suite})
    polyglaze_add_gl_test(${name}-es31-compute es31 "^gl-compute.*llvmpipe.*ES 3.1" ${suite})
    polyglaze_add_gl_test(${name}-gl45-fragment gl45 "^gl-fragment.*llvmpipe.*OpenGL 4" ${suite})
    polyglaze_add_gl_test(${name}-gl21-fragment gl21 "^gl-fragment.*llvmpipe.*OpenGL 2.1" ${suite})
    polyglaze_add_gl_test(${name}-es30-fragment es30 "^gl-fragment.*llvmpipe.*ES 3.0" ${suite})
    polyglaze_add_gl_test(${name}-es20-fragment es20 "^gl-fragment.*llvmpipe.*ES 2.0" ${suite})
endfunction()

add_subdirectory(compiler)
if(POLYGLAZE_BUILD_NATIVE)
    add_subdirectory(machine_code)
endif()
add_subdirectory(image)
add_subdirectory(drivers)
add_subdirectory(runtime)
add_subdirectory(device)
add_subdirectory(compute)
add_subdirectory(cuda)
add_subdirectory(embedding)
add_subdirectory(c)
add_subdirectory(halide)
add_subdirectory(platform)
add_subdirectory(process)
add_subdirectory(fuzz)
add_subdirectory(docs)
if(POLYGLAZE_BUILD_CLI)
    add_subdirectory(cli)
    add_subdirectory(viewer)
    add_subdirectory(clients)
endif()
add_subdirectory(filters)  # After the clients, whose Python it uses.
if(POLYGLAZE_BUILD_PYTHON)
    add_subdirectory(python)
endif()
if(POLYGLAZE_BUILD_PYTHON AND POLYGLAZE_BUILD_CLI)
    add_subdirectory(packages)
endif()

# libpolyglaze-native.so: LLVM, linked statically, with only the host's target. llvm-config is asked
# for the libraries because LLVM's CMake package needs a C compiler and all of LLVM's tools.

find_program(POLYGLAZE_LLVM_CONFIG
    NAMES llvm-config-22 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config
    DOC "The llvm-config of an LLVM from version 19 on, with static libraries")
if(NOT POLYGLAZE_LLVM_CONFIG)
    message(FATAL_ERROR "The native device needs LLVM. Install it, set POLYGLAZE_LLVM_CONFIG, or "
                        "leave the device out with -DPOLYGLAZE_BUILD_NATIVE=OFF.")
endif()

function(polyglaze_ask_llvm_config variable)
    execute_process(COMMAND ${POLYGLAZE_LLVM_CONFIG} --link-static ${ARGN}
        OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(answer UNIX_COMMAND "${answer}")
    set(${variable} ${answer} PARENT_SCOPE)
endfunction()

polyglaze_ask_llvm_config(llvm_headers --includedir)
polyglaze_ask_llvm_config(llvm_libraries --libfiles --system-libs nativecodegen irreader passes)

add_library(polyglaze_native MODULE library.cpp)
set_target_properties(polyglaze_native PROPERTIES OUTPUT_NAME polyglaze-native UNITY_BUILD OFF
    DISABLE_PRECOMPILE_HEADERS ON)
target_include_directories(polyglaze_native PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(polyglaze_native SYSTEM PRIVATE ${llvm_headers})
# With a sanitizer, LLVM's inline functions would disagree with its libraries.
target_compile_options(polyglaze_native PRIVATE -fno-sanitize=all)
target_link_libraries(polyglaze_native PRIVATE ${llvm_libraries} Threads::Threads)
target_link_options(polyglaze_native PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--wrap,__cxa_atexit
    LINKER:--gc-sections LINKER:--as-needed LINKER:--no-undefined LINKER:--strip-all)
add_dependencies(polyglaze polyglaze_native)

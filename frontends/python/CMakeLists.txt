# The package `polyglaze`. Its component `python` is what a wheel holds.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(polyglaze_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(polyglaze_python PRIVATE polyglaze fmt::fmt)
set_target_properties(polyglaze_python PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(stub ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi)
nanobind_add_stub(polyglaze_python_stub MODULE _core OUTPUT ${stub}
    PYTHON_PATH $<TARGET_FILE_DIR:polyglaze_python> DEPENDS polyglaze_python)

set(builtins ${CMAKE_CURRENT_BINARY_DIR}/_builtins.py)
set(writer ${PROJECT_SOURCE_DIR}/scripts/write_python_builtins.py)
add_custom_command(
    OUTPUT ${builtins}
    COMMAND ${CMAKE_COMMAND} -E env POLYGLAZE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
            ${Python_EXECUTABLE} ${writer} $<TARGET_FILE_DIR:polyglaze_python> ${builtins}
    DEPENDS ${writer} polyglaze_python polyglaze
    VERBATIM)

add_custom_target(polyglaze_python_package ALL DEPENDS ${builtins})
add_dependencies(polyglaze_python_package polyglaze_python_stub polyglaze_probe)

set(in_package DESTINATION polyglaze COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY polyglaze/ ${in_package} PATTERN __pycache__ EXCLUDE)
install(FILES ${stub} ${builtins} ${in_package})
install(TARGETS polyglaze_python polyglaze_probe ${in_package})
if(POLYGLAZE_BUILD_NATIVE)
    install(TARGETS polyglaze_native ${in_package})
endif()
# A wheel cannot hold the usual links.
install(PROGRAMS $<TARGET_FILE:polyglaze> RENAME $<TARGET_SONAME_FILE_NAME:polyglaze> ${in_package})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

# It works on libpolyglaze's own layers, so that a process has one cache, one trace, and devices that
# graphs can share. Halide's core runtime stays undefined until the application is linked.
add_library(polyglaze_halide SHARED ${sources})
add_library(polyglaze::halide ALIAS polyglaze_halide)
target_include_directories(polyglaze_halide PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(polyglaze_halide PUBLIC polyglaze PRIVATE Boost::headers fmt::fmt)
target_link_options(polyglaze_halide PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(polyglaze_halide PROPERTIES
    OUTPUT_NAME polyglaze-halide VERSION ${PROJECT_VERSION} SOVERSION ${soversion})

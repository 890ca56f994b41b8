file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# It has its own copy of the layers that it uses, so that a client needs no other file of ours.
add_library(polyglaze_opencl MODULE ${sources})
target_link_libraries(polyglaze_opencl PRIVATE polyglaze_objects)
target_link_options(polyglaze_opencl PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:--gc-sections LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(polyglaze_opencl PROPERTIES OUTPUT_NAME polyglaze-opencl)

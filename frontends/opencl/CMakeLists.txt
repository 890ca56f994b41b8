# The platform is a part of libpolyglaze: see dispatch/table.hpp.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(polyglaze_platform OBJECT ${sources})
target_include_directories(polyglaze_platform PRIVATE . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(polyglaze_platform PRIVATE Boost::headers fmt::fmt)

# The file that an ICD loader opens.
add_library(polyglaze_opencl MODULE loader_entries.cpp)
target_include_directories(polyglaze_opencl PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(polyglaze_opencl PRIVATE polyglaze)
target_link_options(polyglaze_opencl PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(polyglaze_opencl PROPERTIES OUTPUT_NAME polyglaze-opencl)

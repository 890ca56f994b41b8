# The C API, implemented on top of the C++ API. It is a part of libpolyglaze.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(polyglaze_c OBJECT ${sources})
target_include_directories(polyglaze_c PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(polyglaze_c PRIVATE fmt::fmt)

# The same library, for projects that use only its C header and must not be made C++20.
add_library(polyglaze_for_c INTERFACE)
add_library(polyglaze::c ALIAS polyglaze_for_c)
target_link_libraries(polyglaze_for_c INTERFACE $<LINK_ONLY:polyglaze>)
target_include_directories(polyglaze_for_c INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

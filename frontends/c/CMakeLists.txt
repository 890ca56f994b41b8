# The C API, on the C++ one. It is a part of libpolyglaze.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(polyglaze_c OBJECT ${sources})
target_include_directories(polyglaze_c PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(polyglaze_c PRIVATE fmt::fmt)

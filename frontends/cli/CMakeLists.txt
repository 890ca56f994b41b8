find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET GLOBAL vips-cpp>=8.12)
pkg_check_modules(metadata REQUIRED IMPORTED_TARGET GLOBAL libexif exempi-2.0 libiptcdata libtiff-4>=4.5)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(polyglaze_cli ${sources})
target_link_libraries(polyglaze_cli PRIVATE
    polyglaze CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::vips ${CMAKE_DL_LIBS})
target_link_libraries(polyglaze_cli PRIVATE PkgConfig::metadata)
target_include_directories(polyglaze_cli PRIVATE .)
add_dependencies(polyglaze_cli polyglaze_opencl)
target_compile_definitions(polyglaze_cli PRIVATE
    POLYGLAZE_PLATFORM_FILE="$<TARGET_FILE_NAME:polyglaze_opencl>")
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(polyglaze_cli PROPERTIES OUTPUT_NAME polyglaze INSTALL_RPATH $ORIGIN/${libraries})

find_package(GIF 5.1 REQUIRED)
pkg_check_modules(photo_codecs REQUIRED IMPORTED_TARGET GLOBAL
    libjpeg libpng>=1.6.32 libwebp libwebpdemux libwebpmux libavif>=0.11 libheif>=1.15
    libjxl>=0.7 libjxl_threads)
target_link_libraries(polyglaze_cli PRIVATE GIF::GIF PkgConfig::photo_codecs)

pkg_check_modules(raster_codecs REQUIRED IMPORTED_TARGET GLOBAL
    libtiff-4>=4.5 OpenEXR>=3.1 libopenjp2>=2.5 MagickWand)
# conda-forge has only the versioned name.
find_library(netpbm_library NAMES netpbm libnetpbm.so.11 REQUIRED)
target_link_libraries(polyglaze_cli PRIVATE PkgConfig::raster_codecs ${netpbm_library})

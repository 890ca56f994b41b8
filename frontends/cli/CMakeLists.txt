find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The tests link these too, so their targets are global.
pkg_check_modules(vips REQUIRED IMPORTED_TARGET GLOBAL vips-cpp>=8.12)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL
    libavif>=0.11 libheif>=1.15 libjpeg libjxl>=0.7 libjxl_threads libopenjp2>=2.5 libpng>=1.6.32
    libtiff-4>=4.5 libwebp libwebpdemux libwebpmux MagickWand OpenEXR>=3.1 zlib)
pkg_check_modules(metadata REQUIRED IMPORTED_TARGET GLOBAL exempi-2.0 libexif libiptcdata)

# The command itself links only the libraries that JPEG and PNG need.
pkg_check_modules(basic_codecs REQUIRED IMPORTED_TARGET glib-2.0 libjpeg libpng zlib)

# These codecs have no pkg-config file. conda-forge has only netpbm's versioned name.
find_package(GIF 5.1 REQUIRED)
find_library(netpbm_library NAMES netpbm libnetpbm.so.11 REQUIRED)

# The other formats are in a module, which the command loads on first need.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB module_sources formats/*/*.cpp)
list(FILTER module_sources EXCLUDE REGEX "/formats/(common|jpeg|png)/[^/]*$")
file(GLOB module_helpers formats/common/libvips*.cpp formats/common/magick.cpp
    metadata/tiff_directory.cpp metadata/tiff_metadata.cpp)
list(REMOVE_ITEM sources ${module_sources} ${module_helpers})

add_library(polyglaze_codecs MODULE ${module_sources} ${module_helpers})
target_include_directories(polyglaze_codecs PRIVATE .)
target_link_libraries(polyglaze_codecs PRIVATE
    polyglaze_command_os polyglaze fmt::fmt
    PkgConfig::vips PkgConfig::codecs PkgConfig::metadata GIF::GIF ${netpbm_library})
set_target_properties(polyglaze_codecs PROPERTIES OUTPUT_NAME polyglaze-codecs INSTALL_RPATH $ORIGIN)

add_executable(polyglaze_cli ${sources})
target_include_directories(polyglaze_cli PRIVATE .)
target_link_libraries(polyglaze_cli PRIVATE
    polyglaze_command_os polyglaze CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
    PkgConfig::basic_codecs PkgConfig::metadata)
# The module calls the command's code for what all codecs share.
set_target_properties(polyglaze_cli PROPERTIES ENABLE_EXPORTS ON CXX_VISIBILITY_PRESET default)

add_dependencies(polyglaze_cli polyglaze_codecs polyglaze_opencl)
target_compile_definitions(polyglaze_cli PRIVATE
    POLYGLAZE_CODECS_FILE="$<TARGET_FILE_NAME:polyglaze_codecs>"
    POLYGLAZE_PLATFORM_FILE="$<TARGET_FILE_NAME:polyglaze_opencl>")

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(polyglaze_cli PROPERTIES OUTPUT_NAME polyglaze INSTALL_RPATH $ORIGIN/${libraries})

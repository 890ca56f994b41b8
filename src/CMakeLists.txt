find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(glslang REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET GLOBAL lcms2>=2.12)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB command_sources CONFIGURE_DEPENDS os/posix/command/*.cpp)
list(REMOVE_ITEM sources ${command_sources})
file(GLOB llvm_sources CONFIGURE_DEPENDS drivers/native/llvm/*.cpp)
list(REMOVE_ITEM sources ${llvm_sources})
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp ${PROJECT_SOURCE_DIR}/include/*.hpp)
file(GLOB_RECURSE device_code CONFIGURE_DEPENDS *.glsl *.cl ${PROJECT_SOURCE_DIR}/kernels/*.glsl)

add_custom_command(
    OUTPUT embedded.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DRELEASE=${PROJECT_VERSION}
            "-DEMBED=${device_code}" "-DHASH=${sources};${llvm_sources};${headers}" -DOUTPUT=embedded.cpp
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${device_code} ${sources} ${llvm_sources} ${headers}
            ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)

# A unity build takes a layer or a few at a time, and some drivers and back ends by themselves.
set(group_of_os base)
set(group_of_hal base)
set(group_of_drivers base)
set(group_of_compute runtime)
set(group_of_api image)
foreach(source IN LISTS sources)
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    string(REGEX MATCH "^[a-z]+" group ${path})
    if(DEFINED group_of_${group})
        set(group ${group_of_${group}})
    endif()
    if(path MATCHES "^(drivers/(cuda|vulkan)|compiler/backends/(ptx|spirv))/")
        set(group ${CMAKE_MATCH_2}${CMAKE_MATCH_3})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

# The library exports the layers up to compute, for the helper and the Halide library: see
# exports.map. Of the layers above, it exports only what is marked POLYGLAZE_API.
file(GLOB_RECURSE upper_sources compiler/*.cpp image/*.cpp api/*.cpp)
set(lower_sources ${sources})
list(REMOVE_ITEM lower_sources ${upper_sources})

add_library(polyglaze_lower_objects OBJECT ${lower_sources} embedded.cpp)
set_target_properties(polyglaze_lower_objects PROPERTIES CXX_VISIBILITY_PRESET default)

# Linking this gives all the layers as objects, which the tests of internals need.
add_library(polyglaze_objects OBJECT ${upper_sources})
target_sources(polyglaze_objects INTERFACE $<TARGET_OBJECTS:polyglaze_lower_objects>)

foreach(target IN ITEMS polyglaze_lower_objects polyglaze_objects)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    target_compile_options(${target} PRIVATE
        -ffunction-sections -fdata-sections -fno-semantic-interposition)
    target_include_directories(${target} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${target} PUBLIC
        Boost::headers fmt::fmt PkgConfig::lcms PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS}
        glslang::SPIRV glslang::glslang-default-resource-limits SPIRV-Tools-opt)
endforeach()

add_library(polyglaze SHARED)
add_library(polyglaze::polyglaze ALIAS polyglaze)
target_include_directories(polyglaze PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A project that is all C has no C++ compiler to ask for that.
target_compile_features(polyglaze PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_link_libraries(polyglaze PRIVATE polyglaze_objects polyglaze_c polyglaze_platform)
# It is never unloaded, because its worker threads live as long as the process.
configure_file(exports.map exports.map)
target_link_options(polyglaze PRIVATE LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/exports.map
    LINKER:-Bsymbolic-functions LINKER:--gc-sections LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(polyglaze PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${soversion})

if(POLYGLAZE_BUILD_NATIVE)
    add_subdirectory(drivers/native/llvm)
endif()

# The system calls of the command, which otherwise uses only the library's public API.
add_library(polyglaze_command_os STATIC EXCLUDE_FROM_ALL ${command_sources}
    base/text.cpp os/posix/files.cpp os/posix/folders.cpp os/posix/resource_limits.cpp
    os/posix/scratch_file.cpp os/posix/shared_library.cpp)
target_include_directories(polyglaze_command_os PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(polyglaze_command_os PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

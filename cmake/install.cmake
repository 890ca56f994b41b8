# What `cmake --install` puts in place. All of it can be moved afterward, and none of it registers
# the OpenCL platform with the system.

install(TARGETS polyglaze EXPORT polyglaze
    LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)
# The library looks for the helper and the compiler in its own folder, and the command for the
# platform and the codecs.
install(TARGETS polyglaze_probe DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
if(POLYGLAZE_BUILD_NATIVE)
    install(TARGETS polyglaze_native DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
endif()

# That is all that an application has to ship. It builds the rest only if it links it.
if(NOT POLYGLAZE_INSTALL_ALL)
    set_target_properties(polyglaze_halide polyglaze_opencl PROPERTIES EXCLUDE_FROM_ALL TRUE)
    return()
endif()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/polyglaze)

set_target_properties(polyglaze_halide PROPERTIES EXPORT_NAME halide)
set_target_properties(polyglaze_for_c PROPERTIES EXPORT_NAME c)
install(TARGETS polyglaze_for_c polyglaze_halide EXPORT polyglaze
    LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)
install(TARGETS polyglaze_opencl DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
if(POLYGLAZE_BUILD_CLI)
    install(TARGETS polyglaze_cli COMPONENT runtime)
    install(TARGETS polyglaze_codecs DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/polyglaze COMPONENT runtime)

install(DIRECTORY include/polyglaze TYPE INCLUDE COMPONENT development)
install(EXPORT polyglaze NAMESPACE polyglaze:: FILE polyglaze-config.cmake
    DESTINATION ${package_folder} COMPONENT development)
# A program keeps working in every later release.
write_basic_package_version_file(polyglaze-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/polyglaze-config-version.cmake
    DESTINATION ${package_folder} COMPONENT development)

file(RELATIVE_PATH headers_from_libraries
    ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/polyglaze.pc.in polyglaze.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/polyglaze.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/polyglaze COMPONENT manual)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/polyglaze COMPONENT manual)

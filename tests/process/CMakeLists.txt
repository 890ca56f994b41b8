add_library(client_scene OBJECT client_scene.cpp)
target_link_libraries(client_scene PUBLIC polyglaze::polyglaze fmt::fmt)

add_executable(process_client
    client.cpp client_faults.cpp client_job.cpp client_lifetimes.cpp client_limits.cpp
    client_native.cpp client_simulated.cpp client_vendors.cpp)
target_link_libraries(process_client PRIVATE client_scene ${CMAKE_DL_LIBS})
target_compile_definitions(process_client PRIVATE MOCK_DRIVER="$<TARGET_FILE:mock_opencl>")
target_compile_definitions(process_client PRIVATE MOCK_EGL="$<TARGET_FILE:mock_egl>")
target_compile_definitions(process_client PRIVATE MOCK_VULKAN="$<TARGET_FILE:mock_vulkan>")
target_compile_definitions(process_client PRIVATE MOCK_CUDA="$<TARGET_FILE:mock_cuda>")
target_include_directories(process_client PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE client_scene)
# If they were exported, GCC's unique symbols would keep the plug-in from ever being unloaded.
target_link_options(plugin PRIVATE LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/plugin.map)
add_executable(plugin_host plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})

add_library(mock_opencl MODULE mock_entry.cpp mock_faults.cpp mock_limits.cpp mock_opencl.cpp)
add_library(simulated_opencl MODULE mock_entry.cpp simulated_opencl.cpp)
find_library(oclgrind_library oclgrind-rt-icd PATH_SUFFIXES oclgrind REQUIRED)
target_compile_definitions(simulated_opencl PRIVATE OCLGRIND_LIBRARY="${oclgrind_library}")
add_library(mock_egl MODULE mock_egl.cpp mock_gl.cpp)
add_library(mock_vulkan MODULE mock_vulkan.cpp)
foreach(vendor IN ITEMS mock_opencl simulated_opencl mock_vulkan mock_egl)
    target_include_directories(${vendor} PRIVATE
        ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${vendor} PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
endforeach()

set(mock_egl_list ${CMAKE_CURRENT_BINARY_DIR}/mock_egl.json)
file(GENERATE OUTPUT ${mock_egl_list} CONTENT
    [[{"file_format_version": "1.0.0", "ICD": {"library_path": "$<TARGET_FILE:mock_egl>"}}]])

file(GENERATE OUTPUT ${mock_vulkan_manifest} CONTENT [[{"file_format_version": "1.0.0",
    "ICD": {"library_path": "$<TARGET_FILE:mock_vulkan>", "api_version": "1.2.0"}}]])

# A library with the symbol versions of a later release.
block()
    set(PROJECT_VERSION ${PROJECT_VERSION}.1)
    configure_file(${PROJECT_SOURCE_DIR}/src/exports.map next_release.map)
endblock()
add_library(next_release SHARED next_release.cpp)
target_include_directories(next_release PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_options(next_release PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/next_release.map)
set_target_properties(next_release PROPERTIES OUTPUT_NAME polyglaze SOVERSION ${soversion}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/next-release)

# A locale with a decimal comma, since few machines have one installed.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
find_program(localedef_program localedef REQUIRED)
add_custom_command(
    OUTPUT ${locales}/de_DE/LC_NUMERIC
    COMMAND ${CMAKE_COMMAND} -E make_directory ${locales}
    COMMAND ${localedef_program} -i de_DE -f ISO-8859-1 ${locales}/de_DE
    VERBATIM)

add_executable(process_tests
    application_test.cpp cache_test.cpp child.cpp lifetime_test.cpp native_test.cpp
    probe_test.cpp simulator_test.cpp trouble_test.cpp vendor_test.cpp vulkan_vendor_test.cpp
    ${locales}/de_DE/LC_NUMERIC)
add_dependencies(process_tests
    process_client mock_opencl simulated_opencl plugin plugin_host library_without_native)
target_include_directories(process_tests PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(process_tests PRIVATE
    CLIENT_PROGRAM="$<TARGET_FILE:process_client>"
    MOCK_DRIVER="$<TARGET_FILE:mock_opencl>"
    SIMULATED_DRIVER="$<TARGET_FILE:simulated_opencl>"
    PLUGIN="$<TARGET_FILE:plugin>"
    PLUGIN_HOST="$<TARGET_FILE:plugin_host>"
    POLYGLAZE_LIBRARY="$<TARGET_FILE:polyglaze>"
    WITHOUT_NATIVE="${without_native}"
    LOCALE_FOLDER="${locales}"
    READELF_PROGRAM="${CMAKE_READELF}")
target_sources(process_tests PRIVATE gl_trouble_test.cpp)
add_dependencies(process_tests mock_egl next_release)
target_compile_definitions(process_tests PRIVATE
    MOCK_EGL_LIST="${mock_egl_list}" NEXT_RELEASE="$<TARGET_FILE_DIR:next_release>")
target_sources(process_tests PRIVATE vulkan_trouble_test.cpp)
add_dependencies(process_tests mock_vulkan)
target_compile_definitions(process_tests PRIVATE
    MOCK_VULKAN_MANIFEST="${mock_vulkan_manifest}" LAVAPIPE_MANIFEST="${lavapipe_manifest}")
target_sources(process_tests PRIVATE cuda_trouble_test.cpp)
add_dependencies(process_tests mock_cuda)
target_compile_definitions(process_tests PRIVATE MOCK_CUDA_FOLDER="${mock_cuda_folder}")
target_link_libraries(process_tests PRIVATE fmt::fmt GTest::gmock GTest::gtest_main)

polyglaze_add_test(process process_tests)
set_tests_properties(process PROPERTIES COST 70)

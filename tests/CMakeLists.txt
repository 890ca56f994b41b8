# Tests share one folder for our cache and the drivers', and never touch the user's.
set(test_environment
    XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
    # GCC 12's leak checker can crash when it guesses the size of a loaded driver's thread storage.
    ASAN_OPTIONS=intercept_tls_get_addr=0
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/driver_leaks.supp:print_suppressions=0)

# Registers a command as one test.
function(polyglaze_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)
endfunction()

add_subdirectory(image)
add_subdirectory(runtime)
add_subdirectory(device)
add_subdirectory(process)
add_subdirectory(docs)
if(POLYGLAZE_BUILD_CLI)
    add_subdirectory(cli)
endif()

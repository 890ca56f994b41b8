# Somebody else's project, which takes Polyglaze in the way that WAY names.
cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES ${LANGUAGES})

if(WAY STREQUAL find_package)
    find_package(polyglaze 0.1 REQUIRED)
elseif(WAY STREQUAL add_subdirectory)
    add_subdirectory(${SOURCE} polyglaze EXCLUDE_FROM_ALL)
else()
    include(FetchContent)
    FetchContent_Declare(polyglaze GIT_REPOSITORY ${SOURCE} GIT_TAG main)
    FetchContent_MakeAvailable(polyglaze)
endif()

add_executable(job_c job.c)
target_link_libraries(job_c PRIVATE polyglaze::polyglaze)

if(CXX IN_LIST LANGUAGES)
    add_executable(job_cpp job.cpp)
    target_link_libraries(job_cpp PRIVATE polyglaze::polyglaze)

    add_executable(older_cpp older.cpp)
    target_link_libraries(older_cpp PRIVATE polyglaze::c)
    set_target_properties(older_cpp PROPERTIES CXX_STANDARD 11)
endif()

include(GNUInstallDirs)
install(TARGETS job_c)
set_target_properties(job_c PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})

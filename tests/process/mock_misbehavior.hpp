#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "os/environment.hpp"

// How the environment makes a mock of a driver hang or crash:
//
//   MOCK_HANG_IN=STEP   never returns from `load`, `list` or `build`
//   MOCK_ABORT_IN=STEP  aborts in that step
//   MOCK_LOG=FILE       gets a line whenever a process loads the mock

namespace polyglaze::test::mock {

[[noreturn]] inline void hang() {
    static_cast<void>(std::puts("hanging now"));
    static_cast<void>(std::fflush(stdout));
    while (true) {
        pause();
    }
}

inline void misbehave_in(std::string_view step) {
    if (os::environment("MOCK_HANG_IN") == step) {
        hang();
    }
    if (os::environment("MOCK_ABORT_IN") == step) {
        std::abort();
    }
}

/// Call this when the mock is loaded.
inline void note_loading() {
    if (const auto log = os::environment("MOCK_LOG")) {
        std::ofstream(*log, std::ios::app) << program_invocation_short_name << '\n';
    }
    misbehave_in("load");
}

}  // namespace polyglaze::test::mock

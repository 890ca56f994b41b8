#include "os/warning.hpp"

#include <pthread.h>

#include <csignal>
#include <cstdio>
#include <ctime>

namespace polyglaze::os {

void print_warning(std::string_view text) noexcept {
    // A failed write raises one of these signals, which end the process by default.
    sigset_t of_writes;
    sigemptyset(&of_writes);
    sigaddset(&of_writes, SIGPIPE);
    sigaddset(&of_writes, SIGXFSZ);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &of_writes, &before);
    const int length = static_cast<int>(text.size());
    if (std::fprintf(stderr, "polyglaze: warning: %.*s\n", length, text.data()) < 0) {
        const timespec no_wait{};
        sigtimedwait(&of_writes, nullptr, &no_wait);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace polyglaze::os

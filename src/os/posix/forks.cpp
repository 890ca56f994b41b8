#include "os/forks.hpp"

#include <pthread.h>

#include <mutex>

#include "base/fail.hpp"

namespace polyglaze::os {
namespace {

bool was_forked = false;  // Set while the child has only one thread, so it needs no lock.

}  // namespace

void forbid_use_after_fork() {
    static std::once_flag once;
    std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { was_forked = true; }); });
}

bool is_forked_child() noexcept {
    return was_forked;
}

void require_not_forked() {
    if (was_forked) {
        base::fail(ErrorCode::unsupported,
                   "this process was forked after Polyglaze had started its drivers, which do not "
                   "survive a fork; fork before the first use, or start a new program");
    }
}

}  // namespace polyglaze::os

#include "os/forks.hpp"

#include <pthread.h>

#include <mutex>

#include "base/fail.hpp"

namespace polyglaze::os {
namespace {

bool is_excluded = false;  // It is set while the child has only one thread.

}  // namespace

void forbid_use_after_fork() {
    static std::once_flag once;
    std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { is_excluded = true; }); });
}

bool is_forked_child() noexcept {
    return is_excluded;
}

void require_not_forked() {
    if (is_excluded) {
        base::fail(ErrorCode::unsupported,
                   "this process was forked after Polyglaze had started its drivers, which do not "
                   "survive a fork; fork before the first use, or start a new program");
    }
}

}  // namespace polyglaze::os

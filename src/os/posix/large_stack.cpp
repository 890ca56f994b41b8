#include "os/large_stack.hpp"

#include <pthread.h>

#include <system_error>

#include "base/fail.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::os {

void run_on_large_stack(std::function<void()> work) {
    const auto run = [](void* function) -> void* {
        (*static_cast<std::function<void()>*>(function))();
        return nullptr;
    };
    const ForkBlocker no_fork;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 20);
    pthread_t thread{};
    const int error = pthread_create(&thread, &attributes, run, &work);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        base::fail(ErrorCode::out_of_memory, "cannot start a thread for the compiler: {}",
                   std::generic_category().message(error));
    }
    pthread_join(thread, nullptr);
}

}  // namespace polyglaze::os

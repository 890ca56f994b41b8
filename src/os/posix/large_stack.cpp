#include "os/large_stack.hpp"

#include <pthread.h>

#include <system_error>

#include "base/fail.hpp"
#include "os/fork_guard.hpp"
#include "os/thread_start.hpp"

namespace polyglaze::os {

void run_on_large_stack(std::function<void()> work) {
    // Returns null if it has not done the work.
    const auto run = [](void* function) -> void* {
        if (!has_heap()) {
            return nullptr;
        }
        allocate_thread_locals();
        (*static_cast<std::function<void()>*>(function))();
        return function;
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
    void* done = nullptr;
    pthread_join(thread, &done);
    if (done == nullptr) {
        base::fail(ErrorCode::out_of_memory,
                   "too little address space is left for the compiler; with MALLOC_ARENA_MAX=1 it "
                   "needs less");
    }
}

}  // namespace polyglaze::os

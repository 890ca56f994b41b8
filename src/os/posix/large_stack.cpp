#include "os/large_stack.hpp"

#include <pthread.h>

namespace polyglaze::os {

void run_on_large_stack(std::function<void()> work) {
    const auto run = [](void* function) -> void* {
        (*static_cast<std::function<void()>*>(function))();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 20);
    pthread_t thread{};
    const bool has_started = pthread_create(&thread, &attributes, run, &work) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started) {
        pthread_join(thread, nullptr);
    } else {
        work();
    }
}

}  // namespace polyglaze::os

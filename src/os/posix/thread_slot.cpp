#include "os/thread_slot.hpp"

#include <pthread.h>

#include <new>

namespace polyglaze::os {

ThreadSlot::ThreadSlot(void (*destroy)(void*)) {
    pthread_key_t key{};
    if (pthread_key_create(&key, destroy) != 0) {
        throw std::bad_alloc();
    }
    key_ = key;
}

void* ThreadSlot::get() const noexcept {
    return pthread_getspecific(key_);
}

void ThreadSlot::set(void* value) const {
    if (pthread_setspecific(key_, value) != 0) {
        throw std::bad_alloc();
    }
}

}  // namespace polyglaze::os

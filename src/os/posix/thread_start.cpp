#include "os/thread_start.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <memory>
#include <system_error>

namespace polyglaze::os {
namespace {

std::size_t default_stack_bytes() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    std::size_t bytes = 0;
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

}  // namespace

void require_room_for_thread() {
    const std::size_t bytes = default_stack_bytes() + (4 << 20);
    void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category());
    }
    munmap(room, bytes);
}

/// The use of one variable allocates all those of its library.
void allocate_thread_locals() noexcept {
    [[maybe_unused]] thread_local volatile int ours = 0;
    ours = std::uncaught_exceptions();
}

bool has_heap() noexcept {
    constexpr std::size_t half_a_page = 2048;
    // NOLINTNEXTLINE(*-no-malloc): the question is about `malloc` itself.
    const std::unique_ptr<void, decltype(&std::free)> block(std::malloc(1), std::free);
    return block && malloc_usable_size(block.get()) < half_a_page;
}

}  // namespace polyglaze::os

#include "hal/memory.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "os/hardware.hpp"

namespace polyglaze::hal {
namespace {

class HeapMemory final : public Memory {
public:
    explicit HeapMemory(std::uint64_t bytes)
        : lines_(std::make_unique_for_overwrite<Lines>(bytes / sizeof(Line) + 1)) {
        os::prefer_huge_pages(lines_[0].bytes.data(), bytes);
    }

    std::byte* host_address() override { return lines_[0].bytes.data(); }

private:
    struct alignas(128) Line {
        std::array<std::byte, 128> bytes;
    };
    using Lines = Line[];  // NOLINT(*-avoid-c-arrays): a vector would touch every page.

    std::unique_ptr<Lines> lines_;
};

class WrappedHostMemory final : public Memory {
public:
    explicit WrappedHostMemory(std::byte* address) : address_(address) {}

    std::byte* host_address() override { return address_; }

private:
    std::byte* address_;
};

}  // namespace

NativeView Memory::native_view() const {
    base::fail(ErrorCode::unsupported, "the device cannot share its memory with the application");
}

void Memory::set_user_queue(void* /*queue*/) {
    base::fail(ErrorCode::invalid_argument, "the memory belongs to no stream");
}

std::unique_ptr<Memory> allocate_on_heap(std::uint64_t bytes) {
    try {
        return std::make_unique<HeapMemory>(bytes);
    } catch (const std::bad_alloc&) {
        base::fail(ErrorCode::out_of_memory, "the host has no room for {}",
                   base::describe_bytes(bytes));
    }
}

std::unique_ptr<Memory> wrap_host_memory(std::byte* address) {
    return std::make_unique<WrappedHostMemory>(address);
}

}  // namespace polyglaze::hal

#include "hal/driver.hpp"

#include <thread>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::hal {
namespace {

class HeapMemory final : public Memory {
public:
    explicit HeapMemory(std::uint64_t bytes)
        : lines_(std::make_unique_for_overwrite<Lines>(bytes / sizeof(Line) + 1)) {}

    std::byte* host_address() override { return lines_[0].bytes.data(); }

private:
    struct alignas(128) Line {
        std::array<std::byte, 128> bytes;
    };
    using Lines = Line[];  // NOLINT(*-avoid-c-arrays): a vector would touch every page.

    std::unique_ptr<Lines> lines_;
};

class BorrowedMemory final : public Memory {
public:
    explicit BorrowedMemory(std::byte* address) : address_(address) {}

    std::byte* host_address() override { return address_; }

private:
    std::byte* address_;
};

}  // namespace

void Fence::wait_until(base::Clock::time_point deadline) {
    while (!finished() && base::Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

std::unique_ptr<Memory> Device::allocate_texture(const Texture& /*texture*/) {
    base::fail(ErrorCode::unsupported, "the device has no textures");
}

FencePtr Device::draw(Program& /*program*/, std::span<const Argument> /*arguments*/,
                      std::span<Memory* const> /*targets*/, const Viewport& /*viewport*/,
                      After /*after*/) {
    base::fail(ErrorCode::unsupported, "the device cannot draw");
}

std::unique_ptr<Memory> Device::wrap(const NativeView& /*view*/, std::uint64_t /*bytes*/) {
    base::fail(ErrorCode::unsupported, "the device cannot use the application's objects");
}

std::unique_ptr<Memory> Device::share(std::span<std::byte> /*bytes*/) {
    base::fail(ErrorCode::unsupported, "the device cannot work on the host's memory");
}

std::unique_ptr<Memory> borrow(std::byte* address) {
    return std::make_unique<BorrowedMemory>(address);
}

std::unique_ptr<Memory> allocate_on_heap(std::uint64_t bytes) {
    try {
        return std::make_unique<HeapMemory>(bytes);
    } catch (const std::bad_alloc&) {
        base::fail(ErrorCode::out_of_memory, "the host has no room for {}",
                   base::describe_bytes(bytes));
    }
}

}  // namespace polyglaze::hal

#include "hal/driver.hpp"

#include <thread>

#include "base/fail.hpp"

namespace polyglaze::hal {
namespace {

class HeapMemory final : public Memory {
public:
    explicit HeapMemory(std::uint64_t bytes) : bytes_(bytes) {}
    std::byte* host_address() override { return bytes_.data(); }

private:
    std::vector<std::byte> bytes_;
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

std::unique_ptr<Memory> allocate_on_heap(std::uint64_t bytes) {
    return std::make_unique<HeapMemory>(bytes);
}

}  // namespace polyglaze::hal

#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "fake_driver.hpp"
#include "polyglaze/error.hpp"
#include "runtime/scheduling/scheduler.hpp"

// Buffers of four words, and tasks on them that can run on the host or on a fake device.

namespace polyglaze::test {

using Words = std::array<std::uint32_t, 4>;

/// The contents of a task's buffers, in the order of its accesses.
using Operands = std::vector<Words*>;
using Body = std::function<void(const Operands&)>;

inline runtime::BufferPtr word_buffer(runtime::DevicePtr pinned_for = nullptr) {
    return std::make_shared<runtime::Buffer>(sizeof(Words), std::move(pinned_for));
}

inline Words& words_of(const runtime::HostAccess& access) {
    return *reinterpret_cast<Words*>(access.bytes().data());
}

inline runtime::Task word_task(const runtime::DevicePtr& device, const Body& body) {
    const auto run = [device, body](const runtime::Resources& resources) -> hal::FencePtr {
        Operands operands;
        for (hal::Memory* memory : resources.memory) {
            operands.push_back(reinterpret_cast<Words*>(address_of(*memory)));
        }
        if (device) {
            return driver_of(device).queue([body, operands] { body(operands); }, resources.after);
        }
        body(operands);
        return nullptr;
    };
    return {"words", device, run};
}

/// A task that fails before it has queued anything, as a refused launch does.
inline runtime::Task refused_task(const runtime::DevicePtr& device) {
    const auto run = [](const runtime::Resources&) -> hal::FencePtr {
        throw Error(ErrorCode::out_of_memory, "refused");
    };
    return {"refused", device, run};
}

inline constexpr Words first_words{1, 2, 3, 4};
inline constexpr Words other_words{5, 6, 7, 8};

/// A scheduler with two fake devices and two buffers. A null device is the host.
class WordTaskTest : public testing::Test {
protected:
    runtime::Event fill(const runtime::DevicePtr& device, const runtime::BufferPtr& buffer,
                        const Words& words) {
        const Body body = [words](const Operands& operands) { *operands[0] = words; };
        return scheduler.submit(word_task(device, body), {{buffer, runtime::Mode::overwrite}});
    }

    runtime::Event copy(const runtime::DevicePtr& device, const runtime::BufferPtr& from,
                        const runtime::BufferPtr& to) {
        const Body body = [](const Operands& operands) { *operands[1] = *operands[0]; };
        return scheduler.submit(word_task(device, body),
                                {{from, runtime::Mode::read}, {to, runtime::Mode::overwrite}});
    }

    runtime::Event increment(const runtime::DevicePtr& device, const runtime::BufferPtr& buffer,
                             std::size_t word = 0) {
        const Body body = [word](const Operands& operands) { ++operands[0]->at(word); };
        return scheduler.submit(word_task(device, body), {{buffer, runtime::Mode::write}});
    }

    /// Work that the device accepts, and that fails only when it runs.
    runtime::Event fault(const runtime::Access& access) {
        const Body body = [](const Operands&) { throw std::runtime_error("fault"); };
        return scheduler.submit(word_task(gpu, body), {access});
    }

    Words read(const runtime::BufferPtr& buffer) {
        return words_of(runtime::HostAccess(scheduler, {buffer, runtime::Mode::read}));
    }

    /// The device's numbers of uploads and of downloads.
    static std::pair<int, int> transfers(const runtime::DevicePtr& device) {
        const FakeDriver::Counts& counts = driver_of(device).counts();
        return {counts.uploads, counts.downloads};
    }

    runtime::DevicePtr host;
    runtime::DevicePtr gpu = fake_device();
    runtime::DevicePtr second_gpu = fake_device();
    runtime::BufferPtr a = word_buffer();
    runtime::BufferPtr b = word_buffer();
    runtime::Scheduler scheduler{4};
};

}  // namespace polyglaze::test

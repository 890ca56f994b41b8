#pragma once

#include <array>
#include <cstdint>
#include <functional>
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

inline runtime::Task word_task(const runtime::DevicePtr& place, const Body& body) {
    const auto run = [place, body](const runtime::Resources& resources) -> hal::FencePtr {
        Operands operands;
        for (hal::Memory* memory : resources.memory) {
            operands.push_back(reinterpret_cast<Words*>(address_of(*memory)));
        }
        if (place) {
            return driver_of(place).queue([body, operands] { body(operands); }, resources.after);
        }
        body(operands);
        return nullptr;
    };
    return {"words", place, run};
}

/// A task that fails before it has queued anything, as a refused launch does.
inline runtime::Task refused_task(const runtime::DevicePtr& place) {
    const auto run = [](const runtime::Resources&) -> hal::FencePtr {
        throw Error(ErrorCode::out_of_memory, "refused");
    };
    return {"refused", place, run};
}

}  // namespace polyglaze::test

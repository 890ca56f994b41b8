#pragma once

#include <memory>

#include "hal/driver.hpp"

// The host's CPU as a device. Its memory is the heap, and each command has ended when the call that
// queues it returns, so its fences only tell the time.

namespace polyglaze::native {

std::unique_ptr<hal::Device> open_device(const hal::CodeTarget& target);

}  // namespace polyglaze::native

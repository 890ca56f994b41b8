#include "hal/fence.hpp"

#include <thread>

#include "polyglaze/error.hpp"

namespace polyglaze::hal {

void Fence::wait_until(base::Clock::time_point deadline) {
    if (finished()) {
        return;
    }
    try {
        start_polling();
    } catch (const Error&) {
        return;  // The work will never run, so there is nothing to wait for.
    }
    while (!finished() && base::Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

}  // namespace polyglaze::hal

#include "hal/fence.hpp"

#include <thread>

namespace polyglaze::hal {

void Fence::wait_until(base::Clock::time_point deadline) {
    while (!finished() && base::Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

}  // namespace polyglaze::hal

// A GL context on a thread of Polyglaze's own.

#include "drivers/gl/context/own_context.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "base/exit_blocker.hpp"
#include "driver_case.hpp"

namespace polyglaze::test {
namespace {

using namespace std::chrono_literals;

TEST(OwnGlContext, TheExitWaitsForDeferredFunctions) {
    std::atomic<bool> has_run = false;
    const gl::ContextPtr context = gl::start_own_context(working_recipe());
    context->defer([&](const gl::Session&) {
        std::this_thread::sleep_for(50ms);
        has_run = true;
    });
    base::ExitBlocker::wait_for_earlier(base::Clock::now() + 30s);
    EXPECT_TRUE(has_run);
}

}  // namespace
}  // namespace polyglaze::test

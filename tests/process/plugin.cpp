// A plug-in that leaves work behind when it is unloaded, or when its thread ends.

#include <future>
#include <optional>

#include "client_scene.hpp"

namespace {

std::optional<polyglaze::Image> unfinished;

polyglaze::test::Levels held_output(1);
std::promise<void> held_may_go_on;
std::future<void> held_render;
bool held_in_vain = false;

}  // namespace

/// Returns whether it has been freshly loaded.
extern "C" [[gnu::visibility("default")]] bool run_plugin() {
    const bool is_fresh = !unfinished;
    polyglaze::test::render_and_check({});
    unfinished = polyglaze::test::start_rendering({.width = 200, .height = 200});
    return is_fresh;
}

/// Starts a render that blocks until `finish_render`, or until a timeout.
extern "C" [[gnu::visibility("default")]] void hold_render() {
    using namespace polyglaze;
    const auto hold = [permission = held_may_go_on.get_future().share()](
                          const Region& /*region*/, const ImageView& /*rows*/) {
        held_in_vain = permission.wait_for(std::chrono::seconds(10)) == std::future_status::timeout;
    };
    held_render = Image::from_callback(1, 1, test::linear_grey, hold)
                      .render_async({held_output.data(), 1, 1, test::linear_grey});
}

/// Returns whether the render was still being held.
extern "C" [[gnu::visibility("default")]] bool finish_render() {
    held_may_go_on.set_value();
    held_render.get();
    return !held_in_vain;
}

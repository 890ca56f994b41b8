// A plug-in that leaves work queued when it is unloaded.

#include <optional>

#include "client_scene.hpp"

namespace {

std::optional<polyglaze::Image> unfinished;

}  // namespace

/// Returns whether it has been freshly loaded.
extern "C" [[gnu::visibility("default")]] bool run_plugin() {
    const bool is_fresh = !unfinished;
    polyglaze::test::render_and_check({});
    unfinished = polyglaze::test::start_rendering({.width = 200, .height = 200});
    return is_fresh;
}

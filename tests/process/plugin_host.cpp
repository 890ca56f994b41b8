// A program that loads a plug-in, and does not link Polyglaze itself: `plugin_host PLUGIN
// reload|thread`.

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

template <class Result>
Result call(void* plugin, const char* function) {
    return reinterpret_cast<Result (*)()>(dlsym(plugin, function))();
}

bool reload_fifty_times(const char* file) {
    for (int round = 0; round < 50; ++round) {
        void* const plugin = dlopen(file, RTLD_NOW | RTLD_LOCAL);
        if (plugin == nullptr || !call<bool>(plugin, "run_plugin")) {
            return false;
        }
        dlclose(plugin);
    }
    return true;
}

bool load_on_a_passing_thread(const char* file) {
    void* plugin = nullptr;
    std::thread([&] {
        plugin = dlopen(file, RTLD_NOW | RTLD_LOCAL);
        if (plugin != nullptr) {
            call<void>(plugin, "hold_render");
        }
    }).join();
    return plugin != nullptr && call<bool>(plugin, "finish_render");
}

}  // namespace

int main(int /*argc*/, char** argv) {
    const bool reloads = std::string_view(argv[2]) == "reload";
    const bool went_well =
        reloads ? reload_fifty_times(argv[1]) : load_on_a_passing_thread(argv[1]);
    return went_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

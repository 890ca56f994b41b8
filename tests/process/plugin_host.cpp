// Knows nothing of Polyglaze: `plugin_host PLUGIN` loads, runs and unloads that 50 times.

#include <dlfcn.h>

#include <cstdlib>

int main(int /*argc*/, char** argv) {
    for (int round = 0; round < 50; ++round) {
        void* const plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        if (plugin == nullptr || !reinterpret_cast<bool (*)()>(dlsym(plugin, "run_plugin"))()) {
            return EXIT_FAILURE;
        }
        dlclose(plugin);
    }
    return EXIT_SUCCESS;
}

#include "os/signal_guard.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/immortal.hpp"
#include "os/shared_library.hpp"

namespace polyglaze::os {
namespace {

constexpr int last_standard_signal = 31;

/// Returns the library or program that holds the address, or null.
const link_map* module_at(const void* address) {
    Dl_info symbol{};
    void* module = nullptr;
    const bool found = dladdr1(address, &symbol, &module, RTLD_DL_LINKMAP) != 0;
    return found ? static_cast<const link_map*>(module) : nullptr;
}

/// Whether the library itself, and not one that it links, is an OpenCL vendor's, an EGL vendor's or
/// LLVM's.
bool has_entry_point_of_driver(const link_map& module) {
    constexpr std::array entry_points{"clGetExtensionFunctionAddress", "__egl_Main",
                                      "LLVMContextCreate"};
    const std::unique_ptr<void, int (*)(void*)> library(
        dlopen(module.l_name, RTLD_LAZY | RTLD_NOLOAD), dlclose);
    return library && std::ranges::any_of(entry_points, [&](const char* name) {
               return module_at(dlsym(library.get(), name)) == &module;
           });
}

/// What all guards share.
class GuardedHandlers {
public:
    void enter() {
        const std::scoped_lock lock(mutex_);
        if (guards_++ > 0) {
            restore_or_remember();
            return;
        }
        known_libraries_ = loaded_libraries();
        for (int signal = 1; signal <= last_standard_signal; ++signal) {
            sigaction(signal, nullptr, &applications_.at(signal));
        }
    }

    void leave() {
        const std::scoped_lock lock(mutex_);
        --guards_;
        restore_or_remember();
    }

private:
    void restore_or_remember() {
        note_new_libraries();
        for (int signal = 1; signal <= last_standard_signal; ++signal) {
            struct sigaction& saved = applications_.at(signal);
            struct sigaction present {};
            sigaction(signal, nullptr, &present);
            if (present.sa_handler != saved.sa_handler && lies_in_driver(present)) {
                sigaction(signal, &saved, nullptr);
            } else {
                saved = present;
            }
        }
    }

    void note_new_libraries() {
        for (const std::string& library : loaded_libraries()) {
            if (std::ranges::count(known_libraries_, library) == 0) {
                loaded_by_drivers_.insert(library);
            }
        }
    }

    /// The application may have loaded a driver itself, so the entry points count too.
    bool lies_in_driver(const struct sigaction& action) const {
        const link_map* module = module_at(reinterpret_cast<const void*>(action.sa_handler));
        const bool is_library = module != nullptr && *module->l_name != '\0';
        return is_library &&
               (loaded_by_drivers_.contains(module->l_name) || has_entry_point_of_driver(*module));
    }

    std::mutex mutex_;
    int guards_ = 0;
    std::array<struct sigaction, last_standard_signal + 1> applications_{};
    std::vector<std::string> known_libraries_;  // As they were before the present guards.
    std::set<std::string> loaded_by_drivers_;
};

GuardedHandlers& guarded_handlers() {
    static base::Immortal<GuardedHandlers> handlers;
    return *handlers;
}

}  // namespace

SignalGuard::SignalGuard() {
    guarded_handlers().enter();
}

SignalGuard::~SignalGuard() {
    guarded_handlers().leave();
}

}  // namespace polyglaze::os

#include "os/signal_guard.hpp"

#include <array>
#include <csignal>
#include <mutex>

namespace polyglaze::os {
namespace {

constexpr int last_standard_signal = 31;

struct SavedHandlers {
    std::mutex mutex;
    int guards = 0;
    std::array<struct sigaction, last_standard_signal + 1> actions{};
};

SavedHandlers& saved_handlers() {
    static SavedHandlers saved;
    return saved;
}

}  // namespace

SignalGuard::SignalGuard() {
    SavedHandlers& saved = saved_handlers();
    const std::scoped_lock lock(saved.mutex);
    // While another guard exists, the present handlers may be a driver's.
    if (saved.guards++ > 0) {
        return;
    }
    for (int signal = 1; signal <= last_standard_signal; ++signal) {
        sigaction(signal, nullptr, &saved.actions.at(signal));
    }
}

SignalGuard::~SignalGuard() {
    SavedHandlers& saved = saved_handlers();
    const std::scoped_lock lock(saved.mutex);
    --saved.guards;
    for (int signal = 1; signal <= last_standard_signal; ++signal) {
        struct sigaction present {};
        sigaction(signal, nullptr, &present);
        if (present.sa_handler != saved.actions[signal].sa_handler) {
            sigaction(signal, &saved.actions[signal], nullptr);
        }
    }
}

}  // namespace polyglaze::os

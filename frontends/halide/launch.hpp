#pragma once

#include <map>

#include "report.hpp"
#include "storage.hpp"

// What the three modules' `initialize_kernels` and `run` have in common.

namespace polyglaze::halide {

/// A pipeline's kernels in one place, by name.
template <class Kernel>
using Kernels = std::map<std::string, Kernel, std::less<>>;

/// Builds all the kernels of a source.
template <class Kernel>
using Builder = Kernels<Kernel> (*)(Place& place, const std::string& source, void* user_context);

/// The process's one copy of a text, which is what a pipeline's state points at. The pipeline's own
/// might be unloaded.
const std::string& intern(const char* text, int size);

/// The first call builds, so that it is the one to report a bad source. The rest cost one load.
template <class Kernel>
int initialize(Contexts& contexts, Builder<Kernel> build, void* user_context, void** state,
               const char* text, int size) {
    const std::atomic_ref slot(*state);
    if (slot.load() != nullptr) {
        return 0;
    }
    return reporting(user_context, "build a pipeline's kernels", Failure::generic, [&] {
        const std::string& source = intern(text, size);
        const Contexts::Turn turn(contexts, user_context);
        turn.place()->kernels_of(source, build, user_context);
        slot = const_cast<std::string*>(&source);
    });
}

/// One run of a kernel, with its buffers.
class Launch {
public:
    Launch(Contexts& contexts, void* user_context, const char* entry)
        : turn_(contexts, user_context), entry_(entry) {}

    Place& place() const { return *turn_.place(); }

    /// Memory of that form, which starts with the buffer's first element. Where the device cannot
    /// be given the buffer's own, it is a copy.
    hal::Memory& bind(const void* buffer, const Form& form, bool is_written);

    /// Follows each command of the kernel's.
    void queued(hal::FencePtr fence) { place().queued(std::move(fence), "kernels", entry_); }

    /// Comes last. Brings what the kernel wrote into copies to where it belongs.
    void write_back();

private:
    struct StandIn {
        DeviceView original;
        DeviceView copy;
        halide_type_t type{};
        bool is_written = false;
    };

    /// Null if the kernel cannot be given it.
    hal::Memory* own_memory(const DeviceView& view, const halide_buffer_t& buffer,
                            const Form& form);

    Contexts::Turn turn_;
    const char* entry_;
    std::vector<std::shared_ptr<hal::Memory>> windows_;
    std::vector<StandIn> stand_ins_;
};

[[noreturn]] void refuse_entry(const char* entry, const char* reason);

/// Calls `issue(launch, kernel)`.
template <class Kernel, class Issue>
int run(Contexts& contexts, Builder<Kernel> build, void* user_context, const void* state,
        const char* entry, const Issue& issue) {
    return reporting(user_context, "run a kernel", Failure::device_run, [&] {
        if (state == nullptr) {
            refuse_entry(entry, "in a pipeline that is not initialized");
        }
        Launch launch(contexts, user_context, entry);
        const auto kernels =
            launch.place().kernels_of(*static_cast<const std::string*>(state), build, user_context);
        const auto kernel = kernels->find(std::string_view(entry));
        if (kernel == kernels->end()) {
            refuse_entry(entry, "no kernel of the pipeline");
        }
        issue(launch, kernel->second);
        launch.write_back();
    });
}

using Arguments = base::SmallVector<hal::Argument, 32>;
using Counts = std::array<int, 3>;

/// None if it has no work. Raises an error if it is past the device's limits.
std::optional<hal::Grid> grid_of(const Counts& blocks, const Counts& threads,
                                 const hal::Description& device);

}  // namespace polyglaze::halide

#pragma once

#include <map>

#include "buffers/storage.hpp"
#include "report.hpp"

// What the three modules' `initialize_kernels` and `run` have in common.

namespace polyglaze::halide {

/// A pipeline's kernels on one queue, by name.
template <class Kernel>
using Kernels = std::map<std::string, Kernel, std::less<>>;

/// Builds all the kernels of a source.
template <class Kernel>
using Builder = Kernels<Kernel> (*)(Queue& queue, const std::string& source, void* user_context);

/// Returns the process's one copy of a source text, which a pipeline's state points to. The
/// pipeline's own text might be unloaded.
const std::string& intern(const char* text, int size);

/// Implements `initialize_kernels`. The first call builds the kernels, so that it is the one to
/// report a bad source. Later calls cost one atomic load.
template <class Kernel>
int initialize(ContextProvider& contexts, Builder<Kernel> build, void* user_context, void** state,
               const char* text, int size) {
    const std::atomic_ref slot(*state);
    if (slot.load() != nullptr) {
        return 0;
    }
    return report_errors(user_context, "build a pipeline's kernels", Failure::generic, [&] {
        const std::string& source = intern(text, size);
        const ContextProvider::ScopedContext scope(contexts, user_context);
        scope.queue()->kernels_of(source, build, user_context);
        slot = const_cast<std::string*>(&source);
    });
}

/// One run of a kernel, with its buffers.
class Launch {
public:
    Launch(ContextProvider& contexts, void* user_context, const char* entry)
        : scope_(contexts, user_context), entry_(entry) {}

    Queue& queue() const { return *scope_.queue(); }

    /// Returns memory in that layout which starts with the buffer's first element. If the kernel
    /// cannot be given the buffer's own memory, this is a temporary copy.
    hal::Memory& bind(const void* buffer, const MemoryLayout& memory_layout, bool is_written);

    /// Call this for each command of the kernel.
    void queued(hal::FencePtr fence) { queue().queued(std::move(fence), "kernels", entry_); }

    /// Call this last. It copies what the kernel wrote into temporaries back to the buffers.
    void write_back();

private:
    struct Temporary {
        DeviceView original;
        DeviceView copy;
        halide_type_t type{};
        bool is_written = false;
    };

    /// The buffer's own memory, or null if the kernel cannot be given that.
    hal::Memory* direct_memory(const DeviceView& view, const halide_buffer_t& buffer,
                               const MemoryLayout& memory_layout);

    ContextProvider::ScopedContext scope_;
    const char* entry_;
    std::vector<std::shared_ptr<hal::Memory>> windows_;
    std::vector<Temporary> temporaries_;
};

[[noreturn]] void fail_on_entry(const char* entry, const char* reason);

/// Implements `run`: finds the kernel, and calls `issue(launch, kernel)`.
template <class Kernel, class Issue>
int run(ContextProvider& contexts, Builder<Kernel> build, void* user_context, const void* state,
        const char* entry, const Issue& issue) {
    return report_errors(user_context, "run a kernel", Failure::device_run, [&] {
        if (state == nullptr) {
            fail_on_entry(entry, "in a pipeline that is not initialized");
        }
        Launch launch(contexts, user_context, entry);
        const auto kernels =
            launch.queue().kernels_of(*static_cast<const std::string*>(state), build, user_context);
        const auto kernel = kernels->find(std::string_view(entry));
        if (kernel == kernels->end()) {
            fail_on_entry(entry, "no kernel of the pipeline");
        }
        issue(launch, kernel->second);
        launch.write_back();
    });
}

using Arguments = base::SmallVector<hal::Argument, 32>;
using Counts = std::array<int, 3>;

/// Returns nothing for an empty launch. Raises an error if the launch is past the device's limits.
std::optional<hal::Grid> grid_of(const Counts& blocks, const Counts& threads,
                                 const hal::Description& device);

}  // namespace polyglaze::halide

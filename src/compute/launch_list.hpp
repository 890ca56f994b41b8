#pragma once

#include <cstddef>
#include <memory>
#include <variant>
#include <vector>

#include "compute/built_kernel.hpp"

// A fixed sequence of launches, draws and transfers that is submitted many times at little cost.

namespace polyglaze::compute {

/// Runs a kernel over a grid, or draws with it into a viewport.
struct KernelStep {
    BuiltKernel kernel;  ///< Must stay the same for the life of the list.
    KernelArguments arguments;
    LaunchExtent extent;

    /// Whether the old contents of the buffers that the kernel writes are not needed. Set it for
    /// intermediates, so that neither their old bytes nor an earlier failure carry over.
    bool overwrites = false;
};

/// Copies rows of the caller's memory into a buffer, whose contents from before the submission
/// become undefined.
struct UploadStep {
    runtime::BufferPtr to;
    const std::byte* from = nullptr;
    hal::Region region;

    /// Allows a device that shares the host's memory to skip the copy: kernels that are given `to`
    /// then work on the bytes at `from`. Set it only if those bytes are laid out and aligned as the
    /// buffer's would be, and if no kernel touches a byte past the end of the region.
    bool may_work_in_place = false;
};

/// Copies rows of a buffer into the caller's memory.
struct DownloadStep {
    std::byte* to = nullptr;
    runtime::BufferPtr from;
    hal::Region region;

    /// As in `UploadStep`. A kernel of the list must then overwrite `from`.
    bool may_work_in_place = false;
};

using ListStep = std::variant<KernelStep, UploadStep, DownloadStep>;

/// Steps that run in order on one device, as a single task of the scheduler and a single replay of
/// a `hal::CommandList`. Between submissions the holder may change any step's buffers, words,
/// extent, region or host address in place. Once the list has run a few times, neither `submit` nor
/// waiting for its event allocates on the heap. One thread at a time may use a list.
class LaunchList {
public:
    enum class Order {
        serial,

        /// The steps of each kind run in order. A kernel also follows the uploads before it, and a
        /// download the kernels before it. The last step must thereby follow all others. The steps
        /// are queued one by one, which may allocate.
        overlapping,
    };

    /// There must be at least one step, and every kernel must have been built for `device`.
    LaunchList(runtime::DevicePtr device, std::vector<ListStep> steps, Order order = Order::serial);

    /// Waits for the last submission if that worked in place on the caller's memory.
    ~LaunchList();

    LaunchList(const LaunchList&) = delete;
    LaunchList& operator=(const LaunchList&) = delete;

    /// Gives access to one step, as in `list.at<KernelStep>(0).arguments.words[3] = 7`.
    template <class Step>
    Step& at(std::size_t index) {
        return std::get<Step>(steps_.at(index));
    }

    /// Whether the device has been released or lost since the kernels were built. The holder must
    /// then build them again, and make a new list.
    bool is_stale() const;

    /// Queues the steps from the calling thread, once the earlier tasks that conflict with them
    /// have been issued. The steps may be changed as soon as this returns, but the caller's memory
    /// is in use until the event has ended. With `timed`, the event tells the device's time.
    ///
    /// If the steps cannot be queued this raises the error, and no work of the list is left
    /// running. No buffer is poisoned then, though some may have been partly written. If the
    /// event reports an error, the holder should make a new list. Loops that the device has cut
    /// short are raised from here too.
    runtime::Event submit(runtime::Scheduler& scheduler, bool timed = false);

private:
    /// What a kernel step keeps between submissions.
    struct KernelState {
        DriverArguments arguments;
        LoopCheck loop_check;
        runtime::BufferPtr table;  // Null if the kernel has none.
        std::vector<std::uint32_t> table_words;
        std::vector<std::uint32_t> words_in_buffer;  // What `table` was last given.
    };

    /// A buffer that the caller's memory stands in for, during one submission.
    struct InPlace {
        std::size_t step = 0;
        const runtime::Buffer* buffer = nullptr;
        hal::ExternalMemory bytes;
        std::unique_ptr<hal::Memory> imported;
    };

    class AccessCollector;
    class CommandBinder;

    void require_current() const;
    void update_tables(runtime::Scheduler& scheduler);
    void choose_in_place();
    bool skips_step(std::size_t step) const;
    hal::FencePtr issue(const runtime::Resources& resources, bool timed);
    hal::FencePtr queue_singly(const runtime::Resources& resources, bool timed);

    runtime::DevicePtr device_;
    std::uint64_t device_serial_;
    std::vector<ListStep> steps_;
    std::vector<KernelState> kernel_states_;  // One for each step, whatever its kind.
    Order order_;
    bool has_loop_probes_ = false;

    // These describe the latest submission.
    std::vector<InPlace> in_place_;
    std::vector<const runtime::Buffer*> accessed_;  // The buffer of each of the task's accesses.
    runtime::Event in_place_work_;

    std::unique_ptr<hal::CommandList> commands_;
    std::vector<std::size_t> recorded_steps_;  // The step that each command carries out.
};

}  // namespace polyglaze::compute

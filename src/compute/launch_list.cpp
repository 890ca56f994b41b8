#include "compute/launch_list.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::compute {
namespace {

using compiler::KernelInterface;

/// Whether the region starts the buffer, and has the same layout on the host as on the device.
bool mirrors_buffer(const hal::Region& region) {
    return region.offset == 0 && (region.rows == 1 || region.host_pitch == region.device_pitch);
}

hal::ExternalMemory host_bytes_of(std::byte* first, const hal::Region& region) {
    return {hal::HostBytes{first}, (region.rows - 1) * region.device_pitch + region.row_bytes};
}

/// Where and how a step shows in the trace.
struct TraceLabel {
    std::string_view track;
    std::string_view name;
};

TraceLabel trace_label_of(const ListStep& step) {
    if (const auto* launch = std::get_if<KernelStep>(&step)) {
        return {"kernels", launch->kernel.name()};
    }
    return std::holds_alternative<UploadStep>(step) ? TraceLabel{"uploads", "upload"}
                                                    : TraceLabel{"downloads", "download"};
}

/// The parts of a device that can work at the same time, in the order in which data passes them.
enum Engine : std::size_t { upload_engine, kernel_engine, download_engine, engine_count };

Engine engine_of(const ListStep& step) {
    if (std::holds_alternative<KernelStep>(step)) {
        return kernel_engine;
    }
    return std::holds_alternative<UploadStep>(step) ? upload_engine : download_engine;
}

}  // namespace

/// Gathers the accesses of all steps, with one access for each buffer.
class LaunchList::AccessCollector {
public:
    explicit AccessCollector(LaunchList& list) : list_(list) {}

    runtime::Accesses collect() {
        list_.accessed_.clear();
        for (std::size_t index = 0; index < list_.steps_.size(); ++index) {
            const ListStep& step = list_.steps_[index];
            if (const auto* launch = std::get_if<KernelStep>(&step)) {
                add_kernel(*launch, list_.kernel_states_[index]);
            } else if (const auto* upload = std::get_if<UploadStep>(&step)) {
                add(upload->to, Mode::overwrite);
            } else {
                add(std::get<DownloadStep>(step).from, Mode::read);
            }
        }
        return std::move(accesses_);
    }

private:
    using Mode = runtime::Mode;

    void add_kernel(const KernelStep& step, const KernelState& state) {
        const KernelInterface& kernel = step.kernel.kernel_interface();
        const Mode writing = step.overwrites ? Mode::overwrite : Mode::write;
        for (const KernelInterface::Memory& memory : kernel.memory) {
            add(buffer_in_slot(step.arguments, memory.slot), memory.written ? writing : Mode::read);
        }
        for (const KernelInterface::Memory& target : kernel.targets) {
            add(buffer_in_slot(step.arguments, target.slot), writing);
        }
        if (state.table) {
            add(state.table, Mode::read);
        }
    }

    /// A buffer's first use decides whether its old contents are needed.
    void add(const runtime::BufferPtr& buffer, Mode mode) {
        if (!buffer) {
            base::fail(ErrorCode::internal, "a transfer of a launch list has no buffer");
        }
        if (std::ranges::count(list_.in_place_, buffer.get(), &InPlace::buffer) > 0) {
            return;
        }
        const auto earlier = std::ranges::find(accesses_, buffer, &runtime::Access::buffer);
        if (earlier == accesses_.end()) {
            accesses_.push_back({buffer, mode});
            list_.accessed_.push_back(buffer.get());
        } else if (earlier->mode == Mode::read && mode != Mode::read) {
            earlier->mode = Mode::write;
        }
    }

    LaunchList& list_;
    runtime::Accesses accesses_;
};

/// Gives the steps' current operands to the driver.
class LaunchList::CommandBinder {
public:
    CommandBinder(LaunchList& list, std::span<hal::Memory* const> memory)
        : list_(list), memory_(memory) {}

    /// Writes them into the command list, and records that list if there is none.
    void bind_all() {
        for (const std::size_t index : list_.recorded_steps_) {
            const ListStep& step = list_.steps_[index];
            if (const auto* launch = std::get_if<KernelStep>(&step)) {
                bind_kernel(*launch, list_.kernel_states_[index]);
            } else if (const auto* upload = std::get_if<UploadStep>(&step)) {
                next<hal::Upload>() = {memory_of(upload->to), upload->from, upload->region};
            } else {
                const auto& download = std::get<DownloadStep>(step);
                next<hal::Download>() = {download.to, memory_of(download.from), download.region};
            }
        }
        if (!list_.commands_) {
            list_.commands_ = list_.device_->driver().record(std::move(unrecorded_));
        }
    }

    /// Queues one step by itself.
    hal::FencePtr queue(std::size_t index, hal::After after, bool timed) const {
        hal::Device& driver = list_.device_->driver();
        const ListStep& step = list_.steps_[index];
        if (const auto* upload = std::get_if<UploadStep>(&step)) {
            return driver.upload(*memory_of(upload->to), upload->from, upload->region, after);
        }
        if (const auto* download = std::get_if<DownloadStep>(&step)) {
            return driver.download(download->to, *memory_of(download->from), download->region,
                                   after);
        }
        const auto& launch = std::get<KernelStep>(step);
        KernelState& state = list_.kernel_states_[index];
        set_arguments(launch, state);
        LaunchExtent extent = launch.extent;
        std::visit([&](auto& grid_or_viewport) { grid_or_viewport.timed = timed; }, extent);
        return launch.kernel.enqueue(*list_.device_, state.arguments, extent, after,
                                     state.loop_check);
    }

private:
    template <class Kind>
    Kind& next() {
        if (list_.commands_) {
            return list_.commands_->at<Kind>(bound_++);
        }
        return std::get<Kind>(unrecorded_.emplace_back(Kind()));
    }

    hal::Memory* memory_of(const runtime::BufferPtr& buffer) const {
        const auto in_place = std::ranges::find(list_.in_place_, buffer.get(), &InPlace::buffer);
        if (in_place != list_.in_place_.end()) {
            return in_place->imported.get();
        }
        return memory_[std::ranges::find(list_.accessed_, buffer.get()) - list_.accessed_.begin()];
    }

    void set_arguments(const KernelStep& step, KernelState& state) const {
        const KernelInterface& kernel = step.kernel.kernel_interface();
        base::PooledVector<hal::Memory*, 16> memory;
        for (const KernelInterface::Memory& input : kernel.memory) {
            memory.push_back(memory_of(step.arguments.buffers[input.slot]));
        }
        if (state.table) {
            memory.push_back(memory_of(state.table));
        }
        for (const KernelInterface::Memory& target : kernel.targets) {
            memory.push_back(memory_of(step.arguments.buffers[target.slot]));
        }
        state.arguments.set(kernel, memory, step.arguments.words);
    }

    void bind_kernel(const KernelStep& step, KernelState& state) {
        set_arguments(step, state);
        const std::span inputs = state.arguments.inputs();
        const std::span targets = state.arguments.targets();
        if (targets.empty()) {
            auto& launch = next<hal::Launch>();
            launch.program = &step.kernel.program();
            launch.arguments.assign(inputs.begin(), inputs.end());
            launch.grid = std::get<hal::Grid>(step.extent);
        } else {
            auto& draw = next<hal::Draw>();
            draw.program = &step.kernel.program();
            draw.arguments.assign(inputs.begin(), inputs.end());
            draw.targets.assign(targets.begin(), targets.end());
            draw.viewport = std::get<hal::Viewport>(step.extent);
        }
    }

    LaunchList& list_;
    std::span<hal::Memory* const> memory_;  // One for each of `accessed_`.
    std::vector<hal::Command> unrecorded_;
    std::size_t bound_ = 0;
};

LaunchList::LaunchList(runtime::DevicePtr device, std::vector<ListStep> steps, Order order)
    : device_(std::move(device)),
      device_serial_(device_->serial()),
      steps_(std::move(steps)),
      kernel_states_(steps_.size()),
      order_(order) {
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        const auto* step = std::get_if<KernelStep>(&steps_[index]);
        if (step == nullptr) {
            continue;
        }
        device_serial_ = std::min(device_serial_, step->kernel.device_serial());
        const KernelInterface& kernel = step->kernel.kernel_interface();
        has_loop_probes_ |= kernel.has_loop_probe;
        KernelState& state = kernel_states_[index];
        state.table_words = kernel.blocks[KernelInterface::table];
        if (!state.table_words.empty()) {
            state.table = make_table_buffer(kernel, device_);
        }
    }
}

// NOLINTNEXTLINE(*-exception-escape): `wait_until_ended` never raises.
LaunchList::~LaunchList() {
    in_place_work_.wait_until_ended();
}

bool LaunchList::is_stale() const {
    return device_->serial() != device_serial_;
}

void LaunchList::require_current() const {
    if (is_stale()) {
        base::fail(ErrorCode::device_lost,
                   "{} has been released or lost since the kernels were built", device_->title());
    }
}

runtime::Event LaunchList::submit(runtime::Scheduler& scheduler, bool timed) {
    require_current();
    update_tables(scheduler);
    choose_in_place();
    runtime::Accesses accesses = AccessCollector(*this).collect();
    if (device_->info().is_host && accesses.empty() && !timed && !base::trace().recording()) {
        // Nothing needs ordering if the host works only on the caller's memory.
        const runtime::Device::Use use(*device_, runtime::Device::Use::By::task);
        issue({.device = device_}, false);
        return {};
    }
    runtime::Task task{.device = device_,
                       .run = [this, timed](const runtime::Resources& resources) {
                           return issue(resources, timed);
                       }};
    if (base::trace().recording()) {
        // The task's span is that of the last command. `queue_singly` adds the others.
        const TraceLabel label = trace_label_of(steps_[recorded_steps_.back()]);
        task.name = label.name;
        task.track = label.track;
    }
    runtime::Event event = scheduler.issue_now(std::move(task), std::move(accesses));
    if (!in_place_.empty()) {
        in_place_work_ = event;
    }
    return event;
}

/// Rewrites the tables whose uniforms have changed. The scheduler then uploads them.
void LaunchList::update_tables(runtime::Scheduler& scheduler) {
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        KernelState& state = kernel_states_[index];
        if (!state.table) {
            continue;
        }
        const auto& step = std::get<KernelStep>(steps_[index]);
        pack_uniforms(step.kernel.kernel_interface(), KernelInterface::table, step.arguments.words,
                      state.table_words);
        if (state.table_words != state.words_in_buffer) {
            write_table(scheduler, state.table, state.table_words);
            state.words_in_buffer = state.table_words;
        }
    }
}

/// Decides which transfers work in place this time. If that changes which steps need a command,
/// the command list is dropped, to be recorded again.
void LaunchList::choose_in_place() {
    std::exchange(in_place_work_, {}).wait_until_ended();
    in_place_.clear();
    // Work in the application's queue may be waiting for this thread, so it gets no such memory.
    const bool is_possible = device_->info().shares_host_memory && !device_->info().shares_queue;
    const auto consider = [&](std::size_t index, const auto& step, const runtime::BufferPtr& buffer,
                              std::byte* first) {
        if (is_possible && step.may_work_in_place && mirrors_buffer(step.region)) {
            in_place_.push_back({index, buffer.get(), host_bytes_of(first, step.region)});
        }
    };
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        if (const auto* upload = std::get_if<UploadStep>(&steps_[index])) {
            consider(index, *upload, upload->to, const_cast<std::byte*>(upload->from));
        } else if (const auto* download = std::get_if<DownloadStep>(&steps_[index])) {
            consider(index, *download, download->from, download->to);
        }
    }

    base::PooledVector<std::size_t, 16> needed;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        if (!skips_step(index)) {
            needed.push_back(index);
        }
    }
    if (needed.empty()) {
        base::fail(ErrorCode::internal, "a launch list has nothing to do");
    }
    if (!std::ranges::equal(needed, recorded_steps_)) {
        recorded_steps_.assign(needed.begin(), needed.end());
        commands_.reset();
    }
}

/// An upload in place needs no command. A download in place still does: it copies nothing, but it
/// makes the kernels' writes visible to the host.
bool LaunchList::skips_step(std::size_t step) const {
    return std::holds_alternative<UploadStep>(steps_[step]) &&
           std::ranges::count(in_place_, step, &InPlace::step) > 0;
}

hal::FencePtr LaunchList::issue(const runtime::Resources& resources, bool timed) {
    require_current();  // Starting the task closes a device that is lost.
    for (InPlace& buffer : in_place_) {
        buffer.imported = device_->driver().import_memory(buffer.bytes);
    }
    if (const bool is_traced = base::trace().recording();
        is_traced || has_loop_probes_ || order_ == Order::overlapping) {
        return queue_singly(resources, timed || is_traced);
    }
    CommandBinder(*this, resources.memory).bind_all();
    return commands_->replay(resources.after, {.timed = timed, .awaited = timed});
}

/// Queues the steps one at a time, so that they can overlap, or so that each can have a span of its
/// own or a check of its loops.
hal::FencePtr LaunchList::queue_singly(const runtime::Resources& resources, bool timed) {
    const CommandBinder binder(*this, resources.memory);
    std::array<hal::FencePtr, engine_count> latest;
    try {
        for (std::size_t index = 0;; ++index) {
            const ListStep& step = steps_[recorded_steps_[index]];
            const std::size_t engine = order_ == Order::serial ? 0 : std::size_t{engine_of(step)};
            runtime::Fences after;
            for (std::size_t other = engine == 0 ? 0 : engine - 1; other <= engine; ++other) {
                if (latest.at(other)) {
                    after.push_back(latest.at(other));
                }
            }
            const hal::FencePtr& fence = latest.at(engine) = binder.queue(
                recorded_steps_[index], after.empty() ? resources.after : after, timed);
            if (index + 1 == recorded_steps_.size()) {
                return fence;
            }
            if (base::trace().recording()) {
                const TraceLabel label = trace_label_of(step);
                device_->queued(fence, label.track, label.name);
            }
        }
    } catch (const Error&) {
        for (const hal::FencePtr& fence : latest) {
            runtime::wait_ignoring_errors({device_.get(), fence});
        }
        throw;
    }
}

}  // namespace polyglaze::compute

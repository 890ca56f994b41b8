#include "drivers/opencl/device.hpp"

#include "base/fail.hpp"
#include "base/signal_guard.hpp"
#include "base/text.hpp"
#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/memory.hpp"
#include "drivers/opencl/program.hpp"
#include "drivers/opencl/transfers.hpp"

namespace polyglaze::opencl {
namespace {

using TimelinePtr = std::shared_ptr<Timeline>;

/// A flush costs a fifth of a launch, so a burst of launches shares one.
constexpr std::chrono::microseconds flush_period(200);

Context make_context(cl_device_id device) {
    auto* const platform = device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    return create<Context>("clCreateContext", api(platform).clCreateContext, properties.data(), 1,
                           &device, nullptr, nullptr);
}

/// OpenCL allows division to be off by 2.5 ulp, which breaks `mod(x, 7.0)` at multiples of 7.
std::string standing_options(cl_device_id device) {
    const auto config = device_property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
    const bool can_round = (config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    return can_round ? "-w -cl-fp32-correctly-rounded-divide-sqrt " : "-w ";
}

bool is_out_of_order(const Queue& queue) {
    const auto properties = query<cl_command_queue_properties>(queue->clGetCommandQueueInfo,
                                                               queue.get(), CL_QUEUE_PROPERTIES);
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

/// A CPU has no engines whose calls could overlap, so it loses nothing by taking turns.
Timeline::Turnstile common_turnstile_for(cl_device_id device) {
    const bool is_cpu =
        (device_property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    return is_cpu ? std::make_shared<std::mutex>() : nullptr;
}

std::unique_ptr<hal::Program> built(Module module, const std::string& entry_point,
                                    const std::string& options) {
    if (const cl_int status = module.build(options); status != CL_SUCCESS) {
        base::fail(ErrorCode::build_failed, "the driver refused the program ({}):\n{}",
                   status_name(status), base::trim(module.log()));
    }
    return std::make_unique<Program>(std::move(module), entry_point);
}

class OpenDevice final : public Device {
public:
    OpenDevice(cl_device_id device, Context context, const Queue& lent)
        : device_(device),
          options_(standing_options(device)),
          context_(std::move(context)),
          is_lent_(lent.get() != nullptr),
          kernels_(make_timeline(is_lent_ ? lent : make_queue())),
          uploads_(is_lent_ ? kernels_ : make_timeline(make_queue())),
          downloads_(is_lent_ ? kernels_ : make_timeline(make_queue())),
          needs_barriers_(is_out_of_order(kernels_->queue)) {}

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override {
        return std::make_unique<DeviceMemory>(context_, bytes);
    }

    std::unique_ptr<hal::Memory> allocate_texture(const hal::Texture& texture) override {
        return std::make_unique<DeviceMemory>(context_, texture);
    }

    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override {
        return std::make_unique<PinnedMemory>(context_, mappings_, bytes);
    }

    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override {
        // A user's source gets the user's options, and its warnings.
        const std::string standing = source.is_native ? "-cl-kernel-arg-info " : options_;
        return built(Module::from_source(context_, device_, source.text), source.entry_point,
                     standing + source.options);
    }

    std::unique_ptr<hal::Program> load(std::string_view binary, const std::string& entry_point,
                                       const std::string& options) override {
        return built(Module::from_binary(context_, device_, binary), entry_point,
                     options_ + options);
    }

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After after) override {
        return enqueue(uploads_, after, [&](const Queue& queue, const WaitList& waits) {
            return opencl::upload(queue, to, from, region, waits);
        });
    }

    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After after) override {
        return enqueue(downloads_, after, [&](const Queue& queue, const WaitList& waits) {
            return opencl::download(queue, to, from, region, waits);
        });
    }

    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After after) override {
        return enqueue(kernels_, after, [&](const Queue& queue, const WaitList& waits) {
            return opencl::copy(queue, to, from, rows, waits);
        });
    }

    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After after) override {
        // A fence without an event would keep the application's queue alive.
        const bool with_event = grid.awaited || grid.timed || is_lent_ || base::trace().recording();
        return enqueue(kernels_, after, [&](const Queue& queue, const WaitList& waits) {
            return static_cast<Program&>(program).enqueue(queue, arguments, grid, waits,
                                                          with_event);
        });
    }

    std::unique_ptr<hal::Memory> wrap(const NativeView& view, std::uint64_t bytes) override {
        return wrap_buffer(context_, view, bytes);
    }

    std::unique_ptr<hal::Memory> share(std::span<std::byte> bytes) override {
        return std::make_unique<DeviceMemory>(context_, bytes);
    }

    std::optional<OpenClHandles> opencl_handles() const override {
        return OpenClHandles{device_property<cl_platform_id>(device_, CL_DEVICE_PLATFORM), device_,
                             context_.get(), kernels_->queue.get()};
    }

    const Context& context() const override { return context_; }

    hal::FencePtr issue(Engine engine, hal::After after, const Command& command) override {
        const TimelinePtr& transfers = engine == Engine::uploads ? uploads_ : downloads_;
        return enqueue(engine == Engine::kernels ? kernels_ : transfers, after, command);
    }

private:
    TimelinePtr make_timeline(const Queue& queue) const {
        return std::make_shared<Timeline>(
            queue, common_turnstile_ ? common_turnstile_ : std::make_shared<std::mutex>(), clock_);
    }

    Queue make_queue() const {
        return create<Queue>("clCreateCommandQueue", context_->clCreateCommandQueue, context_.get(),
                             device_, CL_QUEUE_PROFILING_ENABLE);
    }

    /// Makes the application's out-of-order queue an in-order one around our commands.
    void keep_order(const Queue& queue) const {
        if (needs_barriers_) {
            check(queue->clEnqueueBarrierWithWaitList(queue.get(), 0, nullptr, nullptr),
                  "a barrier");
        }
    }

    template <class AnyCommand>
    hal::FencePtr enqueue(const TimelinePtr& timeline, hal::After after,
                          const AnyCommand& command) {
        const Queue& queue = timeline->queue;
        const WaitList waits(after, *timeline);
        const std::unique_lock turn = timeline->turn();
        keep_order(queue);
        const auto queued = base::Clock::now();
        Event event = command(queue, waits);
        // Another queue may wait for an event, whose command only a flush is sure to start.
        const bool flushes = event.get() != nullptr || queued - flushed_.load() > flush_period;
        auto fence = std::make_shared<Fence>(std::move(event), timeline, queued);
        keep_order(queue);
        if (flushes) {
            flushed_ = queued;
            check(queue->clFlush(queue.get()), "clFlush");
        }
        return fence;
    }

    cl_device_id device_;
    std::string options_;
    Context context_;
    bool is_lent_;
    Timeline::Turnstile common_turnstile_ = common_turnstile_for(device_);
    std::shared_ptr<ClockLink> clock_ = std::make_shared<ClockLink>();
    // A queue for each of a GPU's engines, so that they overlap, and one that never has a backlog.
    TimelinePtr kernels_;
    TimelinePtr uploads_;
    TimelinePtr downloads_;
    TimelinePtr mappings_ = std::make_shared<Timeline>(make_queue(), common_turnstile_for(device_));
    bool needs_barriers_;
    std::atomic<base::Clock::time_point> flushed_;
};

}  // namespace

std::unique_ptr<hal::Device> open_device(cl_device_id device) {
    const base::SignalGuard guard;
    return open_device(device, make_context(device), {});
}

std::unique_ptr<hal::Device> open_device(cl_device_id device, Context context, const Queue& queue) {
    const base::SignalGuard guard;
    return std::make_unique<OpenDevice>(device, std::move(context), queue);
}

}  // namespace polyglaze::opencl

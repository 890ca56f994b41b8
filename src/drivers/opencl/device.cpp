#include "drivers/opencl/device.hpp"

#include "base/signal_guard.hpp"
#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/memory.hpp"
#include "drivers/opencl/program.hpp"

namespace polyglaze::opencl {
namespace {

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

class Device final : public hal::Device {
public:
    Device(cl_device_id device, Context context, const Queue& lent)
        : device_(device),
          options_(standing_options(device)),
          context_(std::move(context)),
          uploads_(lent.get() != nullptr ? lent : make_queue()),
          kernels_(lent.get() != nullptr ? lent : make_queue()),
          downloads_(lent.get() != nullptr ? lent : make_queue()),
          needs_barriers_(is_out_of_order(kernels_)) {}

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override {
        return std::make_unique<DeviceMemory>(context_, bytes);
    }

    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override {
        return std::make_unique<PinnedMemory>(context_, mappings_, bytes);
    }

    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override {
        const char* text = source.text.c_str();
        auto program =
            create<ProgramHandle>("clCreateProgramWithSource", context_->clCreateProgramWithSource,
                                  context_.get(), 1, &text, nullptr);
        return std::make_unique<Program>(std::move(program), device_, source.entry_point,
                                         options_ + source.options);
    }

    std::unique_ptr<hal::Program> load(std::string_view binary, const std::string& entry_point,
                                       const std::string& options) override {
        const base::SignalGuard guard;
        const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
        const std::size_t size = binary.size();
        auto program =
            create<ProgramHandle>("clCreateProgramWithBinary", context_->clCreateProgramWithBinary,
                                  context_.get(), 1, &device_, &size, &bytes, nullptr);
        return std::make_unique<Program>(std::move(program), device_, entry_point,
                                         options_ + options);
    }

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After after) override {
        return enqueue(uploads_, after, [&](const WaitList& waits) {
            return transfer(uploads_, uploads_->clEnqueueWriteBuffer,
                            uploads_->clEnqueueWriteBufferRect, to, from, region, waits);
        });
    }

    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After after) override {
        return enqueue(downloads_, after, [&](const WaitList& waits) {
            return transfer(downloads_, downloads_->clEnqueueReadBuffer,
                            downloads_->clEnqueueReadBufferRect, from, to, region, waits);
        });
    }

    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After after) override {
        return enqueue(kernels_, after, [&](const WaitList& waits) {
            return static_cast<Program&>(program).enqueue(kernels_, arguments, grid, waits);
        });
    }

    std::unique_ptr<hal::Memory> wrap(const NativeView& view, std::uint64_t bytes) override {
        return wrap_buffer(context_, view, bytes);
    }

    std::optional<OpenClHandles> opencl_handles() const override {
        return OpenClHandles{device_property<cl_platform_id>(device_, CL_DEVICE_PLATFORM), device_,
                             context_.get(), kernels_.get()};
    }

private:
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

    template <class Command>
    hal::FencePtr enqueue(const Queue& queue, hal::After after, const Command& command) const {
        keep_order(queue);
        const auto queued = base::Clock::now();
        auto fence = std::make_shared<Fence>(command(WaitList(after, queue)), queue, queued);
        keep_order(queue);
        // Another queue may wait for this command, which only a flush is sure to start.
        check(queue->clFlush(queue.get()), "clFlush");
        return fence;
    }

    /// Reads and writes take the same parameters, so one function serves both.
    template <class Linear, class Rectangular, class Host>
    static Event transfer(const Queue& queue, Linear linear, Rectangular rectangular,
                          hal::Memory& memory, Host* host, const hal::Region& region,
                          const WaitList& waits) {
        cl_event event = nullptr;
        cl_int status = CL_SUCCESS;
        if (region.rows == 1) {
            status = linear(queue.get(), buffer_of(memory), CL_FALSE, region.offset,
                            region.row_bytes, host, waits.size(), waits.data(), &event);
        } else {
            const std::array<std::size_t, 3> origin{region.offset % region.device_pitch,
                                                    region.offset / region.device_pitch, 0};
            const std::array<std::size_t, 3> host_origin{};
            const std::array<std::size_t, 3> extent{region.row_bytes, region.rows, 1};
            status = rectangular(queue.get(), buffer_of(memory), CL_FALSE, origin.data(),
                                 host_origin.data(), extent.data(), region.device_pitch, 0,
                                 region.host_pitch, 0, host, waits.size(), waits.data(), &event);
        }
        check(status, "a transfer");
        return Event(event);
    }

    cl_device_id device_;
    std::string options_;
    Context context_;
    // A queue for each of a GPU's engines, so that they overlap, and one that never has a backlog.
    Queue uploads_;
    Queue kernels_;
    Queue downloads_;
    Queue mappings_ = make_queue();
    bool needs_barriers_;
};

}  // namespace

std::unique_ptr<hal::Device> open_device(cl_device_id device) {
    const base::SignalGuard guard;
    return open_device(device, make_context(device), {});
}

std::unique_ptr<hal::Device> open_device(cl_device_id device, Context context, const Queue& queue) {
    const base::SignalGuard guard;
    return std::make_unique<Device>(device, std::move(context), queue);
}

}  // namespace polyglaze::opencl

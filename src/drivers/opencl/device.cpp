#include "drivers/opencl/device.hpp"

#include "base/fail.hpp"
#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/memory.hpp"
#include "drivers/opencl/program.hpp"
#include "drivers/opencl/transfers.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::opencl {
namespace {

/// OpenCL allows division to be off by 2.5 ulp, which breaks `mod(x, 7.0)` at multiples of 7.
std::string standing_options(cl_device_id device) {
    const auto config = device_property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
    const bool can_round = (config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    return can_round ? "-w -cl-fp32-correctly-rounded-divide-sqrt " : "-w ";
}

class OpenDevice final : public Device {
public:
    OpenDevice(cl_device_id device, Context context, const Queue& lent, bool is_ours)
        : device_(device),
          is_ours_(is_ours),
          options_(standing_options(device)),
          context_(std::move(context)),
          queues_(context_, device, lent) {}

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override {
        return std::make_unique<DeviceMemory>(context_, bytes);
    }

    std::unique_ptr<hal::Memory> allocate_texture(const hal::Texture& texture) override {
        return std::make_unique<DeviceMemory>(context_, texture);
    }

    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override {
        return std::make_unique<PinnedMemory>(context_, queues_.for_mappings(), bytes);
    }

    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override {
        const bool is_text = source.format == hal::CodeFormat::opencl_c;
        Module module = is_text ? Module::from_source(context_, device_, source.bytes)
                                : Module::from_binary(context_, device_, source.bytes);
        // A user's source gets the user's options, and its warnings.
        std::string options = is_text && source.is_native ? "-cl-kernel-arg-info " : options_;
        if (source.format == hal::CodeFormat::spir) {
            options += "-x spir -spir-std=1.2 ";
        }
        module.build_or_fail(options + source.options);
        return std::make_unique<Program>(std::move(module), source.entry_point, source.layout);
    }

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After after) override {
        return queues_.issue({Engine::uploads}, after,
                             [&](const Queue& queue, const WaitList& waits) {
                                 return opencl::upload(queue, to, from, region, waits);
                             });
    }

    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After after) override {
        return queues_.issue({Engine::downloads}, after,
                             [&](const Queue& queue, const WaitList& waits) {
                                 return opencl::download(queue, to, from, region, waits);
                             });
    }

    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After after) override {
        return queues_.issue({Engine::kernels}, after,
                             [&](const Queue& queue, const WaitList& waits) {
                                 return opencl::copy(queue, to, from, rows, waits);
                             });
    }

    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After after) override {
        // A fence without an event would keep the application's queue alive.
        const bool with_event =
            grid.awaited || grid.timed || queues_.is_lent() || base::trace().recording();
        const Route route{Engine::kernels, grid.timed};
        return queues_.issue(route, after, [&](const Queue& queue, const WaitList& waits) {
            return static_cast<Program&>(program).enqueue(queue, arguments, grid, waits,
                                                          with_event);
        });
    }

    hal::ObjectType type_of(NativeKind kind) const override {
        if (kind != NativeKind::opencl_buffer) {
            base::fail(ErrorCode::invalid_argument, "an OpenCL device takes only a cl_mem");
        }
        return hal::ObjectType::buffer;
    }

    std::unique_ptr<hal::Memory> import_memory(const hal::ExternalMemory& memory) override {
        if (const auto* view = std::get_if<NativeView>(&memory.handle)) {
            return wrap_buffer(context_, *view, memory.bytes);
        }
        if (const auto* host = std::get_if<hal::HostBytes>(&memory.handle)) {
            return std::make_unique<DeviceMemory>(context_, std::span(host->address, memory.bytes));
        }
        return Device::import_memory(memory);
    }

    OpenClHandles share_handles() override {
        return OpenClHandles{device_property<cl_platform_id>(device_, CL_DEVICE_PLATFORM), device_,
                             context_.get(), queues_.lend().get()};
    }

    bool lost() const override { return lost_; }

    /// OpenCL has no status for a lost device; but then even the least of commands fails.
    void check_for_loss() override {
        try {
            const PinnedMemory least(context_, queues_.for_mappings(), 1);
        } catch (const Error& error) {
            lost_ = lost_ || (is_ours_ && error.code() != ErrorCode::out_of_memory);
        }
    }

    const Context& context() const override { return context_; }

    Queues& queues() override { return queues_; }

private:
    cl_device_id device_;
    bool is_ours_;  // Only a context of our own can be replaced.
    std::atomic<bool> lost_ = false;
    std::string options_;
    Context context_;
    Queues queues_;
};

}  // namespace

Context make_context(cl_device_id device) {
    auto* const platform = device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    return create<Context>("clCreateContext", api(platform).clCreateContext, properties.data(), 1,
                           &device, nullptr, nullptr);
}

std::unique_ptr<hal::Device> open_device(cl_device_id device) {
    const os::SignalGuard guard;
    return std::make_unique<OpenDevice>(device, make_context(device), Queue(), true);
}

std::unique_ptr<hal::Device> open_device(cl_device_id device, Context context, const Queue& queue) {
    const os::SignalGuard guard;
    return std::make_unique<OpenDevice>(device, std::move(context), queue, false);
}

}  // namespace polyglaze::opencl

#include "drivers/opencl/device.hpp"

#include "base/fail.hpp"
#include "drivers/opencl/command_list.hpp"
#include "drivers/opencl/describe.hpp"
#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/memory.hpp"
#include "drivers/opencl/program.hpp"
#include "drivers/opencl/reflection.hpp"
#include "drivers/opencl/transfers.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::opencl {
namespace {

/// Intel's CPU runtime miscompiles loops as simple as `do { last = i++; } while (i <= n);`,
/// whatever pragmas they have. Its release of 2026 also crashes on some, and emits invalid AVX-512.
bool has_broken_optimizer(cl_device_id device) {
    return kind_of(device) == DeviceKind::cpu && platform_name_of(device) == "Intel(R) OpenCL";
}

/// The options for generated code: no warnings, and exact division where the device has it.
std::string default_options(cl_device_id device) {
    std::string options = "-w ";
    if (has_exact_division(device)) {
        options += "-cl-fp32-correctly-rounded-divide-sqrt ";
    }
    if (has_broken_optimizer(device)) {
        options += "-cl-opt-disable ";
    }
    return options;
}

/// A command may wait for an event of another queue only if that queue has been flushed.
void flush_queue_of(cl_event event) {
    const auto get = api(event).clGetEventInfo;
    if (query<cl_int>(get, event, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_QUEUED) {
        return;
    }
    if (auto* const queue = query<cl_command_queue>(get, event, CL_EVENT_COMMAND_QUEUE)) {
        check(api(queue).clFlush(queue), "clFlush");
    }
}

class OpenDevice final : public Device {
public:
    OpenDevice(cl_device_id device, Context context, const Queue& external_queue, bool owns_context)
        : device_(device),
          owns_context_(owns_context),
          default_options_(default_options(device)),
          context_(std::move(context)),
          queues_(context_, device, external_queue) {}

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override {
        return make_memory<DeviceMemory>(bytes);
    }

    std::unique_ptr<hal::Memory> allocate_texture(const hal::Texture& texture) override {
        return make_memory<DeviceMemory>(texture);
    }

    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override {
        return make_memory<PinnedMemory>(queues_.for_mappings(), bytes);
    }

    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override {
        Module module = source.format == hal::CodeFormat::opencl_c
                            ? Module::from_source(context_, device_, source.bytes)
                            : Module::from_binary(context_, device_, source.bytes);
        module.build_or_fail(options_for(source) + source.options);
        Kernel kernel = create_kernel(module, source.entry_point);
        hal::ProgramLayout layout =
            source.is_native ? reflect_kernel(kernel, device_).layout() : source.layout;
        return std::make_unique<Program>(std::move(module), std::move(kernel), std::move(layout));
    }

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After after) override {
        return issue(Engine::uploads, hal::Upload{&to, from, region}, after);
    }

    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After after) override {
        return issue(Engine::downloads, hal::Download{to, &from, region}, after);
    }

    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After after) override {
        return issue(Engine::kernels, hal::Copy{&to, &from, rows}, after);
    }

    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After after) override {
        const bool with_event = queues_.needs_event({grid.timed, grid.awaited});
        const Route route{Engine::kernels, grid.timed};
        return queues_.issue(route, after, [&](const Queue& queue, const WaitList& waits) {
            return static_cast<Program&>(program).enqueue(queue, arguments, grid, waits,
                                                          with_event);
        });
    }

    std::unique_ptr<hal::CommandList> record(std::vector<hal::Command> commands) override {
        if (queues_.checks_each_command()) {
            return hal::Device::record(std::move(commands));
        }
        return std::make_unique<CommandList>(*this, std::move(commands));
    }

    hal::ObjectType type_of(NativeKind kind) const override {
        require_buffer_kind(kind);
        return hal::ObjectType::buffer;
    }

    std::unique_ptr<hal::Memory> import_memory(const hal::ExternalMemory& memory) override {
        if (const auto* view = std::get_if<NativeView>(&memory.handle)) {
            return import_buffer(context_, *view, memory.bytes);
        }
        if (const auto* host = std::get_if<hal::HostBytes>(&memory.handle)) {
            return make_memory<DeviceMemory>(std::span(host->address, memory.bytes));
        }
        return Device::import_memory(memory);
    }

    hal::FencePtr import_fence(const hal::ExternalFence& fence) override {
        if (fence.kind != hal::ExternalFence::Kind::api_object) {
            return Device::import_fence(fence);
        }
        auto* const event = reinterpret_cast<cl_event>(fence.handle);  // NOLINT(*-int-to-ptr)
        if (event == nullptr || query<cl_context>(api(event).clGetEventInfo, event,
                                                  CL_EVENT_CONTEXT) != context_.get()) {
            base::fail(ErrorCode::invalid_argument,
                       "the cl_event is null or belongs to another context");
        }
        flush_queue_of(event);
        queues_.loss_detector().note_foreign_work();
        return hal::make_fence<Fence>(Event::retained(event));
    }

    hal::ExternalFence export_fence(hal::Fence& fence, hal::ExternalFence::Kind kind) override {
        if (kind != hal::ExternalFence::Kind::api_object) {
            return Device::export_fence(fence, kind);
        }
        cl_event event = static_cast<Fence&>(fence).event();
        return {kind, reinterpret_cast<std::uintptr_t>(event),
                std::make_shared<const Event>(Event::retained(event))};
    }

    /// The devices of one context share its buffers and events. Only an application makes a context
    /// with several.
    bool can_copy_from(const hal::Device& peer) const override {
        const auto* other = dynamic_cast<const Device*>(&peer);
        return other != nullptr && other->context().get() == context_.get();
    }

    hal::FencePtr copy_from_peer(hal::Memory& to, hal::Device& peer, hal::Memory& from,
                                 const hal::RowCopy& rows, hal::After after) override {
        return can_copy_from(peer) ? copy(to, from, rows, after)
                                   : Device::copy_from_peer(to, peer, from, rows, after);
    }

    bool lost() const override { return owns_context_ && queues_.loss_detector().found_loss(); }

    void check_for_loss() override { queues_.loss_detector().test_context(); }

    const Context& context() const override { return context_; }

    Queues& queues() override { return queues_; }

    OpenClHandles share_handles() override {
        return {device_property<cl_platform_id>(device_, CL_DEVICE_PLATFORM), device_,
                context_.get(), queues_.share_kernel_queue().get()};
    }

private:
    template <class Made, class... Args>
    std::unique_ptr<hal::Memory> make_memory(const Args&... args) {
        try {
            return std::make_unique<Made>(context_, args...);
        } catch (const StatusError& error) {
            queues_.loss_detector().fail_call(error);
        }
    }

    std::string options_for(const hal::ProgramSource& source) const {
        if (source.format == hal::CodeFormat::spir) {
            return default_options_ + "-x spir -spir-std=1.2 ";
        }
        // A user's source keeps its warnings and OpenCL's own rules of arithmetic.
        const bool is_users_source = source.is_native && source.format == hal::CodeFormat::opencl_c;
        return is_users_source ? "-cl-kernel-arg-info " : default_options_;
    }

    template <class Command>
    hal::FencePtr issue(Engine engine, const Command& command, hal::After after) {
        return queues_.issue({engine}, after, [&](const Queue& queue, const WaitList& waits) {
            return enqueue({queue, waits}, command);
        });
    }

    cl_device_id device_;
    bool owns_context_;  // The application's context never counts as lost: we cannot replace it.
    std::string default_options_;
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

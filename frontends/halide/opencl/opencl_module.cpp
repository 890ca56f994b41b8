// halide_opencl_*: OpenCL C kernels on buffers and images.

#include "base/archive.hpp"
#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "compute/program.hpp"
#include "drivers/opencl/program.hpp"
#include "drivers/opencl/reflection.hpp"
#include "launch.hpp"
#include "module.hpp"
#include "opencl/contexts.hpp"
#include "opencl/device_choice.hpp"
#include "opencl/memory_layouts.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

struct OpenClKernel {
    std::unique_ptr<opencl::Program> program;
    std::vector<opencl::ParameterFacts> parameters;
};

std::string options_for(const OpenClQueue& queue, void* user_context) {
    cl_device_id device = queue.device_id();
    const char* const users = halide_opencl_get_build_options(user_context);
    return fmt::format(
        "-cl-kernel-arg-info -D MAX_CONSTANT_BUFFER_SIZE={} -D MAX_CONSTANT_ARGS={} {}",
        opencl::device_property<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        opencl::device_property<cl_uint>(device, CL_DEVICE_MAX_CONSTANT_ARGS), users ? users : "");
}

/// The cache stores the whole source's program as its first kernel, with the facts of all the
/// kernels as metadata.
compute::FreshProgram build_uncached(const OpenClQueue& queue, const std::string& source,
                                     const std::string& options) {
    auto module = opencl::Module::from_source(queue.opencl().context(), queue.device_id(), source);
    module.build_or_fail(options);
    const std::vector<opencl::KernelFacts> facts = opencl::facts_of_kernels(module);
    if (facts.empty()) {
        base::fail(ErrorCode::build_failed, "the source has no kernel");
    }
    const std::string& first = facts.front().name;
    return {std::make_unique<opencl::Program>(module, first), first, options, base::pack(facts)};
}

Kernels<OpenClKernel> build_opencl(Queue& any_queue, const std::string& source,
                                   void* user_context) {
    const OpenClQueue& queue = OpenClQueue::of(any_queue);
    const std::string options = options_for(queue, user_context);
    const compute::LoadedProgram loaded = compute::load_program(
        runtime::cache(), queue.device(), base::pack(std::string("Halide"), source, options),
        [&] { return build_uncached(queue, source, options); });
    const auto& first = static_cast<const opencl::Program&>(loaded.program->built->get());
    Kernels<OpenClKernel> kernels;
    for (opencl::KernelFacts& facts :
         base::Unpacker(loaded.program->metadata).next<std::vector<opencl::KernelFacts>>()) {
        kernels[facts.name] = {std::make_unique<opencl::Program>(first.module(), facts.name),
                               std::move(facts.parameters)};
    }
    return kernels;
}

int opencl_version(void* user_context, int* major, int* minor) {
    *major = *minor = 0;
    return report_errors(user_context, "ask for OpenCL's version", Failure::generic, [&] {
        if (runtime::devices().all_of("opencl").empty()) {
            return;  // Applications probe for OpenCL in this way.
        }
        const ContextProvider::ScopedContext scope(opencl_contexts(), user_context);
        // The specification prescribes "OpenCL major.minor ...".
        const auto version = opencl::device_property<std::string>(
            OpenClQueue::of(*scope.queue()).device_id(), CL_DEVICE_VERSION);
        const std::size_t dot = version.find('.');
        *major = version.at(dot - 1) - '0';
        *minor = version.at(dot + 1) - '0';
    });
}

template <const MemoryLayout& memory_layout>
const Module& opencl_module() {
    static base::Immortal<Module> instance(opencl_contexts(), memory_layout,
                                           Module::function_table<opencl_module<memory_layout>>(),
                                           opencl_version);
    return *instance;
}

struct OpenClCall {
    Counts blocks;
    Counts threads;
    int shared_bytes;
    const std::size_t* sizes;
    void* const* values;
    const std::int8_t* is_buffer;

    Arguments bind(Launch& launch, const OpenClKernel& kernel) const {
        Arguments arguments;
        for (std::size_t index = 0; sizes[index] != 0; ++index) {
            if (is_buffer[index] == 0) {
                arguments.push_back(
                    std::span(static_cast<const std::byte*>(values[index]), sizes[index]));
                continue;
            }
            const auto* device_interface =
                static_cast<halide_buffer_t*>(values[index])->device_interface;
            const bool is_image =
                device_interface == &opencl_module<opencl_images>().device_interface();
            const bool is_written =
                index >= kernel.parameters.size() || kernel.parameters[index].is_written();
            arguments.push_back(
                &launch.bind(values[index], is_image ? opencl_images : opencl_buffers, is_written));
        }
        arguments.push_back(LocalMemory{static_cast<std::uint64_t>(std::max(shared_bytes, 1))});
        return arguments;
    }

    void operator()(Launch& launch, const OpenClKernel& kernel) const {
        const std::optional<hal::Grid> grid = grid_of(blocks, threads, launch.queue().info());
        if (!grid) {
            return;
        }
        const Arguments arguments = bind(launch, kernel);
        // An event is made only for the trace. It would add half to a launch's cost, and nothing
        // waits for a single kernel.
        const auto enqueue = [&](const opencl::Queue& cl_queue, const opencl::WaitList& waits) {
            return kernel.program->enqueue(cl_queue, arguments, *grid, waits,
                                           base::trace().recording());
        };
        launch.queued(OpenClQueue::of(launch.queue()).opencl().queues().issue({}, {}, enqueue));
    }
};

}  // namespace

POLYGLAZE_HALIDE_ENTRY const halide_device_interface_t* halide_opencl_device_interface() {
    return &opencl_module<opencl_buffers>().device_interface();
}

POLYGLAZE_HALIDE_ENTRY const halide_device_interface_t* halide_opencl_image_device_interface() {
    return &opencl_module<opencl_images>().device_interface();
}

POLYGLAZE_HALIDE_ENTRY int halide_opencl_initialize_kernels(void* user_context, void** state,
                                                            const char* source, int size) {
    return initialize(opencl_contexts(), build_opencl, user_context, state, source, size);
}

POLYGLAZE_HALIDE_ENTRY void halide_opencl_finalize_kernels(void* /*user_context*/,
                                                           void* /*state*/) {}

POLYGLAZE_HALIDE_ENTRY int halide_opencl_run(void* user_context, void* state, const char* entry,
                                             int blocks_x, int blocks_y, int blocks_z,
                                             int threads_x, int threads_y, int threads_z,
                                             int shared_bytes, const std::size_t* sizes,
                                             void* const* values, const std::int8_t* is_buffer) {
    return run(opencl_contexts(), build_opencl, user_context, state, entry,
               OpenClCall{{blocks_x, blocks_y, blocks_z},
                          {threads_x, threads_y, threads_z},
                          shared_bytes,
                          sizes,
                          values,
                          is_buffer});
}

POLYGLAZE_HALIDE_ENTRY int halide_opencl_wrap_cl_mem(void* user_context, halide_buffer_t* buffer,
                                                     std::uint64_t memory) {
    return opencl_module<opencl_buffers>().wrap(user_context, buffer, memory);
}

POLYGLAZE_HALIDE_ENTRY int halide_opencl_image_wrap_cl_mem(void* user_context,
                                                           halide_buffer_t* buffer,
                                                           std::uint64_t memory) {
    return opencl_module<opencl_images>().wrap(user_context, buffer, memory);
}

POLYGLAZE_HALIDE_ENTRY int halide_opencl_detach_cl_mem(void* user_context,
                                                       halide_buffer_t* buffer) {
    return Module::disown(user_context, buffer);
}

POLYGLAZE_HALIDE_ENTRY std::uintptr_t halide_opencl_get_cl_mem(void* user_context,
                                                               halide_buffer_t* buffer) {
    return Module::native_handle(user_context, buffer);
}

POLYGLAZE_HALIDE_ENTRY std::uint64_t halide_opencl_get_crop_offset(void* user_context,
                                                                   halide_buffer_t* buffer) {
    std::uint64_t bytes = 0;
    if (buffer->device != 0) {
        report_errors(user_context, "tell a crop's offset", Failure::generic, [&] {
            bytes = DeviceView::of(*buffer).layout.offset * buffer->type.bytes();
        });
    }
    return bytes;
}

}  // namespace polyglaze::halide

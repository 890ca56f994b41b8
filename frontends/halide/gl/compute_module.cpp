// halide_openglcompute_*: GLSL compute shaders on storage buffers.

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "buffers/host_array.hpp"
#include "compute/program.hpp"
#include "gl/compute_source.hpp"
#include "gl/contexts.hpp"
#include "launch.hpp"
#include "module.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

/// GLSL has no type narrower than 32 bits, so each element takes a whole word.
constexpr std::size_t word_size = 4;

void require_word(const halide_type_t& type) {
    if (type.bytes() > word_size) {
        base::fail(ErrorCode::unsupported, "openglcompute has no types of {} bits", type.bits);
    }
}

std::uint32_t word_for(const halide_type_t& type, void* scalar) {
    require_word(type);
    std::uint32_t word = 0;
    copy_elements({reinterpret_cast<std::byte*>(&word), word_size},
                  {static_cast<std::byte*>(scalar), type.bytes(), type.code}, {.length = 1});
    return word;
}

Arrangement arrange_words(const halide_buffer_t& buffer, const hal::Description& /*device*/) {
    require_word(buffer.type);
    return mirror_host(buffer, word_size);
}

Wrapped wrap_words(Queue& queue, const halide_buffer_t& buffer, std::uint64_t handle) {
    Arrangement arrangement = arrange_words(buffer, queue.info());
    return {queue.driver().import_memory(
                {NativeView{NativeKind::gl_buffer, handle}, arrangement.shape.bytes}),
            std::move(arrangement)};
}

constexpr MemoryLayout gl_buffers{arrange_words, wrap_words};

const Module& compute_module() {
    static base::Immortal<Module> instance(gl_contexts(GlDispatch::compute), gl_buffers,
                                           Module::function_table<compute_module>());
    return *instance;
}

struct ComputeKernel {
    std::shared_ptr<const compute::Program> program;
    std::set<std::size_t> read_only_bindings;
};

Kernels<ComputeKernel> build_compute(Queue& queue, const std::string& source,
                                     void* /*user_context*/) {
    Kernels<ComputeKernel> kernels;
    for (ComputeShader& shader : split_compute_source(source, queue.info().code.es)) {
        const hal::ProgramSource text{hal::CodeFormat::glsl, std::move(shader.text)};
        kernels[shader.entry] = {
            compute::load_program(runtime::cache(), queue.device(), text).program,
            std::move(shader.read_only_bindings)};
    }
    return kernels;
}

/// A type of no bits ends the list.
std::size_t count_arguments(const halide_type_t* types) {
    std::size_t count = 0;
    while (types[count].bits != 0) {
        ++count;
    }
    return count;
}

struct ComputeCall {
    Counts blocks;
    const halide_type_t* types;
    void* const* values;
    const std::int8_t* is_buffer;

    void operator()(Launch& launch, const ComputeKernel& kernel) const {
        // The size of a work group is in the shader.
        const std::optional<hal::Grid> grid = grid_of(blocks, {1, 1, 1}, launch.queue().info());
        if (!grid) {
            return;
        }
        Arguments arguments;
        std::vector<std::uint32_t> words(count_arguments(types));
        for (std::size_t index = 0; index < words.size(); ++index) {
            if (is_buffer[index] != 0) {
                const bool is_written = !kernel.read_only_bindings.contains(index);
                arguments.push_back(&launch.bind(values[index], gl_buffers, is_written));
            } else {
                words[index] = word_for(types[index], values[index]);
                arguments.push_back(std::as_bytes(std::span(&words[index], 1)));
            }
        }
        launch.queued(
            launch.queue().driver().launch(kernel.program->built->get(), arguments, *grid, {}));
    }
};

}  // namespace

POLYGLAZE_HALIDE_ENTRY const halide_device_interface_t* halide_openglcompute_device_interface() {
    return &compute_module().device_interface();
}

POLYGLAZE_HALIDE_ENTRY int halide_openglcompute_initialize_kernels(void* user_context, void** state,
                                                                   const char* source, int size) {
    return initialize(gl_contexts(GlDispatch::compute), build_compute, user_context, state, source,
                      size);
}

POLYGLAZE_HALIDE_ENTRY void halide_openglcompute_finalize_kernels(void* /*user_context*/,
                                                                  void* /*state*/) {}

POLYGLAZE_HALIDE_ENTRY int halide_openglcompute_run(
    void* user_context, void* state, const char* entry, int blocks_x, int blocks_y, int blocks_z,
    int /*threads_x*/, int /*threads_y*/, int /*threads_z*/, int /*shared_bytes*/,
    const halide_type_t* types, void* const* values, const std::int8_t* is_buffer) {
    return run(gl_contexts(GlDispatch::compute), build_compute, user_context, state, entry,
               ComputeCall{{blocks_x, blocks_y, blocks_z}, types, values, is_buffer});
}

}  // namespace polyglaze::halide

// halide_opengl_*: the fragment shaders of Halide 11 and earlier, on textures.

#include <cstring>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "compute/program.hpp"
#include "gl/contexts.hpp"
#include "gl/textures.hpp"
#include "gl/vertex_grid.hpp"
#include "launch.hpp"
#include "module.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

const Module& fragment_module() {
    static base::Immortal<Module> instance(gl_contexts(GlDispatch::fragment), gl_textures,
                                           Module::function_table<fragment_module>());
    return *instance;
}

struct FragmentKernel {
    std::shared_ptr<const compute::Program> program;
    FragmentShader shader;
};

Kernels<FragmentKernel> build_fragment(Queue& queue, const std::string& source,
                                       void* /*user_context*/) {
    Kernels<FragmentKernel> kernels;
    for (const FragmentShader& shader : split_fragment_source(source)) {
        if (shader.inputs > queue.info().max_inputs) {
            base::fail(ErrorCode::limit_exceeded, "'{}' has {} inputs, and {} takes {}",
                       shader.entry, shader.inputs, queue.info().name, queue.info().max_inputs);
        }
        const hal::ProgramSource text{hal::CodeFormat::glsl, shader.text, {.targets = 1}};
        kernels[shader.entry] = {
            compute::load_program(runtime::cache(), queue.device(), text).program, shader};
    }
    return kernels;
}

template <class Number>
double number_at(const void* address) {
    Number number{};
    std::memcpy(&number, address, sizeof number);
    return number;
}

double scalar_at(const void* address, const FragmentShader::Parameter& parameter) {
    constexpr std::array<std::pair<std::string_view, double (*)(const void*)>, 9> readers{{
        {"float", number_at<float>},
        {"int32_t", number_at<std::int32_t>},
        {"int16_t", number_at<std::int16_t>},
        {"int8_t", number_at<std::int8_t>},
        {"uint32_t", number_at<std::uint32_t>},
        {"uint16_t", number_at<std::uint16_t>},
        {"uint8_t", number_at<std::uint8_t>},
        {"bool", number_at<std::uint8_t>},
        {"double", number_at<double>},
    }};
    for (const auto& [type, read] : readers) {
        if (type == parameter.type) {
            return read(address);
        }
    }
    base::fail(ErrorCode::unsupported, "the uniform '{}' is a {}", parameter.name, parameter.type);
}

/// A run's arguments, sorted as the shader takes them.
class DrawArguments {
public:
    explicit DrawArguments(const FragmentShader& shader)
        : inputs_(shader.inputs),
          floats_(4 * shader.float_vectors),
          integers_(4 * shader.integer_vectors) {}

    void take(Launch& launch, const FragmentShader::Parameter& parameter, const void* value) {
        using enum FragmentShader::Parameter::Kind;
        switch (parameter.kind) {
            case input: inputs_[parameter.slot] = &launch.bind(value, gl_textures, false); break;
            case output: target_ = &launch.bind(value, gl_textures, true); break;
            case float_uniform:
                floats_[parameter.slot] = static_cast<float>(scalar_at(value, parameter));
                break;
            case integer_uniform:
                integers_[parameter.slot] = static_cast<std::int32_t>(
                    static_cast<std::int64_t>(scalar_at(value, parameter)));
                break;
            case varying: break;  // Its values are in the vertices.
        }
    }

    hal::FencePtr draw(hal::Device& driver, hal::Program& program,
                       const VertexGrid::Cell& cell) const {
        std::vector<hal::Argument> arguments(inputs_.begin(), inputs_.end());
        for (const auto numbers :
             {std::as_bytes(std::span(floats_)), std::as_bytes(std::span(integers_))}) {
            constexpr std::size_t vector_bytes = 16;
            for (std::size_t offset = 0; offset < numbers.size(); offset += vector_bytes) {
                arguments.emplace_back(numbers.subspan(offset, vector_bytes));
            }
        }
        arguments.emplace_back(std::as_bytes(std::span(cell.planes)));
        return driver.draw(program, arguments, {&target_, 1}, cell.pixels, {});
    }

private:
    std::vector<hal::Memory*> inputs_;
    std::vector<float> floats_;
    std::vector<std::int32_t> integers_;
    hal::Memory* target_ = nullptr;
};

struct FragmentCall {
    const std::size_t* sizes;
    void* const* values;
    const std::int8_t* is_buffer;
    VertexGrid grid;

    void require_match(const FragmentShader& shader) const {
        using enum FragmentShader::Parameter::Kind;
        const auto& parameters = shader.parameters;
        for (std::size_t index = 0; index < parameters.size(); ++index) {
            const bool wants_buffer =
                parameters[index].kind == input || parameters[index].kind == output;
            if (sizes[index] == 0 || (is_buffer[index] != 0) != wants_buffer) {
                base::fail(ErrorCode::invalid_argument, "argument {} of '{}' is not its '{}'",
                           index, shader.entry, parameters[index].name);
            }
        }
    }

    const halide_buffer_t& output_of(const FragmentShader& shader) const {
        using Parameter = FragmentShader::Parameter;
        const auto& parameters = shader.parameters;
        const auto found = std::ranges::find(parameters, Parameter::Kind::output, &Parameter::kind);
        return *static_cast<const halide_buffer_t*>(values[found - parameters.begin()]);
    }

    void operator()(Launch& launch, const FragmentKernel& kernel) const {
        const FragmentShader& shader = kernel.shader;
        require_match(shader);
        const ElementLayout target = ElementLayout::of(output_of(shader));
        DrawArguments arguments(shader);
        for (std::size_t index = 0; index < shader.parameters.size(); ++index) {
            arguments.take(launch, shader.parameters[index], values[index]);
        }
        const auto width = static_cast<int>(target.extent(0));
        const auto height = static_cast<int>(target.extent(1));
        hal::Program& program = kernel.program->built->get();
        for (const VertexGrid::Cell& cell : grid.cells(shader, width, height)) {
            launch.queued(arguments.draw(launch.queue().driver(), program, cell));
        }
    }
};

}  // namespace

POLYGLAZE_HALIDE_ENTRY const halide_device_interface_t* halide_opengl_device_interface() {
    return &fragment_module().device_interface();
}

POLYGLAZE_HALIDE_ENTRY int halide_opengl_initialize_kernels(void* user_context, void** state,
                                                            const char* source, int size) {
    return initialize(gl_contexts(GlDispatch::fragment), build_fragment, user_context, state,
                      source, size);
}

POLYGLAZE_HALIDE_ENTRY int halide_opengl_run(void* user_context, void* state, const char* entry,
                                             int /*blocks_x*/, int /*blocks_y*/, int /*blocks_z*/,
                                             int /*threads_x*/, int /*threads_y*/,
                                             int /*threads_z*/, int /*shared_bytes*/,
                                             const std::size_t* sizes, void* const* values,
                                             const std::int8_t* is_buffer, int numbers_per_vertex,
                                             const float* vertices, int columns, int rows) {
    return run(
        gl_contexts(GlDispatch::fragment), build_fragment, user_context, state, entry,
        FragmentCall{sizes, values, is_buffer, {vertices, numbers_per_vertex, columns, rows}});
}

POLYGLAZE_HALIDE_ENTRY int halide_opengl_wrap_texture(void* user_context, halide_buffer_t* buffer,
                                                      std::uint64_t texture) {
    return fragment_module().wrap(user_context, buffer, texture);
}

POLYGLAZE_HALIDE_ENTRY int halide_opengl_wrap_render_target(void* user_context,
                                                            halide_buffer_t* buffer) {
    return fragment_module().wrap(user_context, buffer, render_target);
}

POLYGLAZE_HALIDE_ENTRY int halide_opengl_detach_texture(void* user_context,
                                                        halide_buffer_t* buffer) {
    return Module::disown(user_context, buffer);
}

POLYGLAZE_HALIDE_ENTRY std::uintptr_t halide_opengl_get_texture(void* user_context,
                                                                halide_buffer_t* buffer) {
    return Module::native_handle(user_context, buffer);
}

}  // namespace polyglaze::halide

// Compiles the pipelines of the tests, the example and the benchmark into the current folder. Each
// is called API_NAME, and the API "cpu" is the reference.

#include <Halide.h>

#include <iostream>

namespace {

using namespace Halide;

class Pipelines {
public:
    Pipelines(std::string api, const Target& target) : api_(std::move(api)), target_(target) {}

    /// Two blurs, the first into shared memory.
    void stencil() {
        ImageParam input(UInt(8), 2);
        const Func edged = BoundaryConditions::repeat_edge(input);
        Func across;
        Func output;
        across(x_, y_) = cast<int>(edged(x_ - 1, y_)) + edged(x_, y_) + edged(x_ + 1, y_);
        output(x_, y_) =
            cast<std::uint8_t>((across(x_, y_ - 1) + across(x_, y_) + across(x_, y_ + 1)) / 9);
        if (is_gpu()) {
            output.gpu_tile(x_, y_, block_x_, block_y_, thread_x_, thread_y_, 8, 8);
            across.compute_at(output, block_x_).gpu_threads(x_, y_);
        }
        emit("stencil", output, {input});
    }

    /// Three kernels, with a stage on the CPU before the last.
    void stages() {
        ImageParam input(Float(32), 3);
        Param<float> gain;
        std::array<Func, 4> stage;
        stage[0](x_, y_, c_) = input(x_, y_, c_) * gain;
        stage[1](x_, y_, c_) = stage[0](x_, y_, c_) - stage[0](x_ + 1, y_, c_);
        stage[2](x_, y_, c_) = abs(stage[1](x_, y_, c_));
        stage[3](x_, y_, c_) = stage[2](x_, y_, c_) + stage[2](x_, y_ + 1, c_) + c_;
        stage[2].compute_root();
        for (const int index : {0, 1, 3}) {
            tile(stage.at(index).compute_root());
        }
        emit("stages", stage[3], {input, gain});
    }

    /// The sum of each column, and then of all.
    void reduction() {
        ImageParam input(Int(16), 2);
        const RDom rows(0, input.height());
        const RDom columns(0, input.width());
        Func sums;
        Func total;
        sums(x_) = 0;
        sums(x_) += input(x_, rows);
        total() = 0;
        total() += sums(columns);
        sums.compute_root();
        if (is_gpu()) {
            sums.gpu_tile(x_, block_x_, thread_x_, 16, TailStrategy::GuardWithIf);
            sums.update().gpu_tile(x_, block_x_, thread_x_, 16, TailStrategy::GuardWithIf);
            total.gpu_single_thread().update().gpu_single_thread();
        }
        emit("reduction", total, {input});
    }

    /// For each type: an input, then a scalar. Comparing them needs the right sign.
    void of_types(const std::string& name, const std::vector<Type>& types) {
        std::vector<Argument> arguments;
        std::vector<Func> outputs;
        for (const Type& type : types) {
            ImageParam input(type, 2);
            Param<> floor(type);
            Func& output = outputs.emplace_back();
            output(x_, y_) = type.is_bool() ? input(x_, y_) && floor : max(input(x_, y_), floor);
            tile(output);
            arguments.insert(arguments.end(), {input, floor});
        }
        emit(name, Pipeline(outputs), arguments);
    }

    /// The input and a stage are OpenCL images.
    void images() {
        ImageParam input(UInt(16), 2);
        Func halved;
        Func output;
        halved(x_, y_) = input(x_, y_) / 2;
        output(x_, y_) = halved(x_, y_) + halved(x_ + 1, y_);
        tile(halved.compute_root());
        tile(output);
        if (is_gpu()) {
            input.store_in(MemoryType::GPUTexture);
            halved.store_in(MemoryType::GPUTexture);
        }
        emit("images", output, {input});
    }

    /// A cross of five taps on interleaved RGBA.
    void sharpen() {
        ImageParam input(UInt(8), 3);
        const Func edged =
            BoundaryConditions::repeat_edge(input, {{0, input.width()}, {0, input.height()}});
        const auto at = [&](int dx, int dy) { return cast<int>(edged(x_ + dx, y_ + dy, c_)); };
        Func output;
        output(x_, y_, c_) = cast<std::uint8_t>(
            clamp(5 * at(0, 0) - at(-1, 0) - at(1, 0) - at(0, -1) - at(0, 1), 0, 255));
        for (OutputImageParam buffer : {OutputImageParam(input), output.output_buffer()}) {
            buffer.dim(0).set_stride(4).dim(2).set_stride(1).set_bounds(0, 4);
        }
        output.reorder(c_, x_, y_).bound(c_, 0, 4).unroll(c_);
        tile(output, 32);
        emit("sharpen", output, {input});
    }

private:
    bool is_gpu() const { return api_ != "cpu"; }

    void tile(Func& stage, int width = 8) const {
        if (is_gpu()) {
            stage.gpu_tile(x_, y_, block_x_, block_y_, thread_x_, thread_y_, width, 8,
                           TailStrategy::GuardWithIf);
        }
    }

    void emit(const std::string& name, Pipeline pipeline, const std::vector<Argument>& arguments) {
        const std::string symbol = api_ + "_" + name;
        pipeline.compile_to_object(symbol + ".o", arguments, symbol,
                                   target_.with_feature(Target::NoRuntime));
    }

    std::string api_;
    Target target_;
    Var x_, y_, c_, block_x_, block_y_, thread_x_, thread_y_;
};

}  // namespace

int main() try {
    // The target has none of this machine's extensions, so that the programs also run on another.
    const Target here = get_host_target();
    const Target host(here.os, here.arch, here.bits);
    compile_standalone_runtime("runtime.o", host);
    compile_standalone_runtime("runtime_with_opencl.o", host.with_feature(Target::OpenCL));

    const std::map<std::string, Target> targets{
        {"cpu", host},
        {"opencl", host.with_feature(Target::OpenCL).with_feature(Target::CLDoubles)},
        {"openglcompute", host.with_feature(Target::OpenGLCompute)}};
    for (const auto& [api, target] : targets) {
        Pipelines pipelines(api, target);
        pipelines.stencil();
        pipelines.stages();
        pipelines.reduction();
        pipelines.of_types(
            "types", {UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32), Float(32), Bool()});
        if (api != "opencl") {
            pipelines.of_types("halves", {Float(16)});
        }
        if (api != "openglcompute") {
            pipelines.of_types("wide_types", {UInt(64), Int(64), Float(64)});
            pipelines.images();
            pipelines.sharpen();
        }
    }
} catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

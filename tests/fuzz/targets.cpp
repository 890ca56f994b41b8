#include "targets.hpp"

#include <array>
#include <map>

#include "api/internals.hpp"
#include "base/archive.hpp"
#include "base/text.hpp"
#include "compiler/frontend/filter/outline.hpp"
#include "compiler/frontend/kernel/compile.hpp"
#include "compiler/lower/lower.hpp"
#include "compute/portable/portable_call.hpp"
#include "compute/translate.hpp"
#include "gl/compute_source.hpp"
#include "gl/fragment_source.hpp"
#include "image/graph/cube_file.hpp"
#include "image/graph/storing.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/planner.hpp"
#include "image/plan/tiling/tiler.hpp"
#include "polyglaze/polyglaze.hpp"
#include "programs/binary_format.hpp"
#include "steps.hpp"

namespace polyglaze::fuzz {
namespace {

Image placeholder() {
    return Image::from_callback(100, 70, rgba8, [](const Region&, const ImageView&) {});
}

void pragmas(std::string_view text) {
    compiler::outline_filter(compiler::FilterSource(text, "fuzz"));
}

/// The length chooses the language, since all of them would be slow.
void filter(std::string_view text) {
    constexpr std::array languages{"opencl", "native", "gl-compute", "gles2-fragment"};
    const Filter loaded = Filter::from_source(text);
    std::vector<Argument> inputs;
    for (const std::string& name : loaded.inputs()) {
        inputs.emplace_back(name, placeholder());
    }
    inputs.erase(inputs.begin(), std::ranges::next(inputs.begin(), 1, inputs.end()));
    generated_code(placeholder().apply(loaded, inputs),
                   languages.at(text.size() % languages.size()));
}

void translate_kernel(const compiler::KernelSource& source) {
    const compiler::KernelModule module = compiler::compile_kernel(source, "fuzz");
    compiler::Variant variant;
    for (const compiler::Resource& resource : module.signature.resources) {
        variant.choices.push_back(compute::default_choice(resource));
    }
    const auto translate_for = [&](const hal::Description& device) {
        compute::translate({compiler::lower_kernel(module.binary, module.signature, variant,
                                                   compute::subgroups_of(device))},
                           device);
    };
    hal::Description device;
    device.limits = {.shared_memory = 48 << 10, .max_group_size = 1024, .doubles = true};
    device.limits.subgroup_size = 32;
    device.code.capabilities.int64_atomics = true;
    translate_for(device);
    hal::Description cpu = device;
    cpu.code = {.format = hal::CodeFormat::llvm_ir, .instructions = hal::InstructionSet::avx512};
    cpu.vector_width = 16;
    translate_for(cpu);
    device.code = {hal::CodeFormat::glsl, 430, false, 128};
    translate_for(device);
}

void kernel(std::string_view text) {
    translate_kernel({std::string(text)});
}

void spirv_module(std::string_view bytes) {
    translate_kernel({std::string(bytes), true});
}

/// As if each entry's checksum were right. One that ends early is an internal error.
void cache(std::string_view bytes) {
    const std::array<std::function<void()>, 5> readers{
        [&] { base::Unpacker(bytes).next<compiler::FilterDescription>(); },
        [&] { base::Unpacker(bytes).next<compiler::KernelModule>(); },
        [&] { base::Unpacker(bytes).next<compiler::KernelInterface>(); },
        [&] { base::Unpacker(bytes).next<std::vector<icd::StoredBuild>>(); },
        [&] { icd::decode_binary(bytes); }};
    for (const auto& read : readers) {
        try {
            read();
        } catch (const Error&) {
            continue;
        }
    }
}

void cube(std::string_view text) {
    image::parse_cube(text, "fuzz");
}

void steps(std::string_view text) {
    const std::vector<std::string_view> words = base::split(text, ' ');
    const Image result =
        cli::apply_steps(placeholder(), cli::parse_steps({words.begin(), words.end()}),
                         [](const std::string&) { return placeholder(); });
    // For a device that need not be present, which plans and tiles but builds nothing.
    hal::Description device;
    device.limits = {.max_allocation = 1 << 30, .shared_memory = 48 << 10, .max_group_size = 256};
    const image::ImageValue& picture = Internals::of(result);
    const image::NodePtr root = image::encoded_for(picture, picture.format);
    const image::Graph graph = image::make_graph(*root);
    const auto shape = image::GraphShape::of(graph);
    const image::Schedule schedule = image::default_schedule(shape, device);
    image::validate(schedule, shape, device);
    const image::Plan plan =
        image::make_plan(shape, schedule, device, {.results = {{.packing = {picture.format}}}});
    image::make_tilings(plan, graph, device, {.memory = 1 << 30});
}

void halide_source(std::string_view text) {
    halide::split_compute_source(text, false);
    halide::split_fragment_source(text);
}

}  // namespace

void feed(std::string_view target, std::string_view bytes) {
    static const std::map<std::string_view, void (*)(std::string_view)> targets{
        {"pragmas", pragmas}, {"filter", filter}, {"kernel", kernel}, {"spirv", spirv_module},
        {"cache", cache},     {"cube", cube},     {"steps", steps},   {"halide", halide_source}};
    try {
        targets.at(target)(bytes);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::internal) {
            throw;
        }
    }
}

}  // namespace polyglaze::fuzz

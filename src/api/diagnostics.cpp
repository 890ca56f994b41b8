#include "polyglaze/diagnostics.hpp"

#include "api/internals.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compute/translate.hpp"
#include "image/codegen/build_pass.hpp"
#include "image/graph/storing.hpp"
#include "image/plan/cost_model.hpp"
#include "image/plan/planner.hpp"
#include "os/forks.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {
namespace {

struct Target {
    std::string_view name;
    DeviceKind kind;
    std::uint64_t shared_memory;  ///< With none, the device only draws.
    hal::CodeTarget code;
};

using hal::CodeFormat;

/// A typical device of each kind, and for ES the least that the standard allows.
constexpr std::array<Target, 9> targets{{
    {"opencl", DeviceKind::gpu, 48 << 10},
    {"opencl-cpu", DeviceKind::cpu, 512 << 10},
    {"spirv", DeviceKind::gpu, 48 << 10},
    {"gl-compute", DeviceKind::gpu, 32 << 10, {CodeFormat::glsl, 430, false, 128}},
    {"gles-compute", DeviceKind::gpu, 16 << 10, {CodeFormat::glsl, 310, true, 128}},
    {"gl-fragment", DeviceKind::gpu, 0, {CodeFormat::glsl, 400, false, 256}},
    {"gl2-fragment", DeviceKind::gpu, 0, {CodeFormat::glsl, 120, false, 16}},
    {"gles3-fragment", DeviceKind::gpu, 0, {CodeFormat::glsl, 300, true, 224}},
    {"gles2-fragment", DeviceKind::gpu, 0, {CodeFormat::glsl, 100, true, 16}},
}};

hal::Description device_for(std::string_view name) {
    const auto* target = std::ranges::find(targets, name, &Target::name);
    if (target == targets.end()) {
        std::vector<std::string> names(targets.size());
        std::ranges::transform(targets, names.begin(), &Target::name);
        base::fail(ErrorCode::invalid_argument, "there is no target '{}'; {}", name,
                   base::suggest(name, names));
    }
    const bool is_es2 = target->code.version == 100;
    hal::Description device;
    device.kind = target->kind;
    device.limits = {
        .shared_memory = target->shared_memory, .max_group_size = 128, .doubles = true};
    device.code = target->code;
    if (target->kind == DeviceKind::cpu) {
        device.code.hardware_exponentials = false;
        device.runs_groups_as_loops = true;
        device.vector_width = 16;
    }
    device.has_buffers = target->shared_memory > 0;
    device.texture_types = {true, !target->code.es, !is_es2, !is_es2};
    if (is_es2) {
        device.max_inputs = 8;
    }
    device.max_targets = 1;
    return device;
}

/// A whole pass never exists as SPIR-V. This is what its stages were lowered from.
std::string spirv_of_stages(const image::PassKernel& kernel) {
    std::string text;
    for (const image::PassKernel::Node& node : kernel.nodes) {
        text += node.stage ? spirv::disassemble(node.stage->code.spirv) : "";
    }
    return text;
}

}  // namespace

std::string_view version() noexcept {
    return base::release();
}

CacheInfo cache_info() {
    const base::BlobStore& store = runtime::cache().disk();
    const base::BlobStore::Usage usage = store.usage();
    return {store.directory(), usage.entries, usage.bytes, store.limit()};
}

void clear_cache() {
    runtime::cache().clear();
}

std::string generated_code(const Image& image, std::string_view target) {
    const hal::Description device = device_for(target);
    const image::ImageValue& picture = Internals::of(image);
    const image::NodePtr root = image::encoded_for(picture, picture.format);
    const image::Graph graph = image::make_graph(*root);
    const auto shape = image::GraphShape::of(graph);
    const image::Plan plan =
        image::make_plan(shape, image::default_schedule(shape, device), device,
                         {.results = {{image::packing_on(device, {picture.format})}}});
    const bool is_spirv = target == "spirv";
    std::string code;
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        const image::PassKernel kernel = image::describe_kernel(plan, graph, plan.passes[index]);
        // A filter's name is a path, which could end the comment.
        std::string title = image::describe(plan, graph, plan.passes[index]);
        std::ranges::replace_if(
            title, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
        base::append_line(code, "{} Pass {}: {}\n", is_spirv ? ";" : "//", index + 1, title);
        base::append_line(code, "{}",
                          is_spirv ? spirv_of_stages(kernel)
                                   : compute::translate(image::build_pass(kernel), device).text);
    }
    return code;
}

void start_trace() {
    base::trace().start();
}

void finish_trace(const std::filesystem::path& file) {
    os::require_not_forked();
    base::trace().finish(file);
}

}  // namespace polyglaze

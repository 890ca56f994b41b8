#include "polyglaze/diagnostics.hpp"

#include "api/internals.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compiler/backends/registry.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compiler/ir/printer.hpp"
#include "compute/translate.hpp"
#include "image/codegen/build_pass.hpp"
#include "image/graph/storing.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/planner.hpp"
#include "image/plan/sliding_windows.hpp"
#include "image/render/replay/replay_cache.hpp"
#include "os/large_stack.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {
namespace {

// Beside the targets that the back ends name, two show the forms that come before a back end.
constexpr std::string_view ir_target = "ir";
constexpr std::string_view spirv_target = "spirv";

hal::Description device_for(std::string_view target) {
    const std::vector<compiler::ExampleDevice> devices = compiler::example_devices();
    if (target == ir_target || target == spirv_target) {
        return devices.front().description;
    }
    std::vector<std::string> names{std::string(ir_target), std::string(spirv_target)};
    for (const compiler::ExampleDevice& device : devices) {
        if (device.name == target) {
            return device.description;
        }
        names.emplace_back(device.name);
    }
    base::fail(ErrorCode::invalid_argument, "there is no target '{}'; {}", target,
               base::suggest(target, names));
}

/// A whole pass never exists as SPIR-V. This is what its stages were lowered from.
std::string spirv_of_stages(const image::PassKernel& kernel) {
    std::string text;
    for (const image::PassKernel::Node& node : kernel.nodes) {
        text += node.stage ? spirv::disassemble(node.stage->code.spirv) : "";
    }
    return text;
}

std::string code_of_pass(const image::PassKernel& kernel, std::string_view target,
                         const hal::Description& device) {
    if (target == spirv_target) {
        return spirv_of_stages(kernel);
    }
    if (target == ir_target) {
        return os::with_large_stack(
            [&] { return ir::print(compute::optimize_for(image::build_pass(kernel), device)); });
    }
    return compiler::backend_for(device.code.format)
        .listing(compute::translate(image::build_pass(kernel), device));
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
    image::forget_replays();
    runtime::cache().clear();
}

std::string generated_code(const Image& image, std::string_view target) {
    const hal::Description device = device_for(target);
    const image::ImageValue& value = Internals::of(image);
    const image::NodePtr root = image::encoded_for(value, value.format);
    const image::Graph graph = image::make_graph(*root);
    const auto shape = image::with_sliding_windows(image::GraphShape::of(graph), device);
    const image::Plan plan =
        image::make_plan(shape, image::default_schedule(shape, device), device,
                         {.results = {{image::packing_on(device, {value.format})}}});
    const std::string_view comment =
        target == ir_target || target == spirv_target
            ? ";"
            : compiler::backend_for(device.code.format).comment_marker();
    std::string code;
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        const image::PassKernel kernel = image::describe_kernel(plan, graph, plan.passes[index]);
        // A filter's name is a path, which could end the comment.
        std::string title = image::describe(plan, graph, plan.passes[index]);
        std::ranges::replace_if(
            title, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
        base::append_line(code, "{} Pass {}: {}\n", comment, index + 1, title);
        base::append_line(code, "{}", code_of_pass(kernel, target, device));
    }
    return code;
}

void start_trace() {
    base::trace().start();
}

void finish_trace(const std::filesystem::path& file) {
    base::trace().finish(file);
}

}  // namespace polyglaze

#include "polyglaze/diagnostics.hpp"

#include "api/internals.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compiler/spirv/tools.hpp"
#include "image/shell.hpp"
#include "runtime/process.hpp"

namespace polyglaze {
namespace {

/// A typical device of the target's kind.
DeviceInfo device_for(std::string_view target) {
    const std::vector<std::string> targets{"opencl", "opencl-cpu", "spirv"};
    if (std::ranges::find(targets, target) == targets.end()) {
        base::fail(ErrorCode::invalid_argument, "there is no target '{}'; {}", target,
                   base::suggest(target, targets));
    }
    const bool cpu = target == "opencl-cpu";
    return {.kind = cpu ? DeviceKind::cpu : DeviceKind::gpu,
            .limits = {
                .shared_memory = (cpu ? 512U : 48U) << 10, .max_group_size = 256, .doubles = true}};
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
    const DeviceInfo device = device_for(target);
    const image::Picture& picture = Internals::of(image);
    const image::NodePtr root = image::encoded_for(picture, picture.format);
    const image::Plan plan = image::make_plan(*root, device, {.output = {picture.format}});
    const bool is_spirv = target == "spirv";
    std::string code;
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        const compiler::Shader shader = image::write_shell(plan, plan.passes[index]).shader;
        // A filter's name is a path, which could end the comment.
        std::string title = image::describe(plan, plan.passes[index]);
        std::ranges::replace_if(
            title, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
        base::append_line(code, "{} Pass {}: {}\n", is_spirv ? ";" : "//", index + 1, title);
        base::append_line(code, "{}",
                          is_spirv ? spirv::disassemble(compiler::link(shader))
                                   : compute::translate(shader, device).text);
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

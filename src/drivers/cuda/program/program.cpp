#include "drivers/cuda/program/program.hpp"

#include <array>
#include <vector>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/cuda/program/reflection.hpp"

namespace polyglaze::cuda {
namespace {

using Linker = Owned<LinkerHandle, &Api::cuLinkDestroy>;

/// Raises `build_failed` with the compiler's log, unless the device itself is at fault.
void check_build(const Context& context, Status status, std::string_view call,
                 std::string_view log = {}) {
    try {
        context.check(status, call);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::device_failed) {
            throw;
        }
        base::fail(ErrorCode::build_failed, "{}{}{}", error.what(), log.empty() ? "" : ":\n",
                   base::trim(log));
    }
}

/// Has the driver compile PTX to the device's machine code. Loading the PTX as a module would do
/// that too, but would not give us the result for the cache.
std::string compile(const ContextPtr& context, std::string ptx) {
    std::vector<char> log(16 << 10);
    std::array options{JitOption::error_log, JitOption::error_log_bytes};
    // NOLINTNEXTLINE(*-int-to-ptr): CUDA takes a number in place of a pointer.
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    const Context::Scope scope(*context);
    const Linker linker(context, "cuLinkCreate", [&](LinkerHandle* handle) {
        return api().cuLinkCreate(options.size(), options.data(), values.data(), handle);
    });
    Status status = api().cuLinkAddData(linker.get(), JitInput::ptx, ptx.data(), ptx.size() + 1,
                                        "kernel.ptx", 0, nullptr, nullptr);
    void* binary = nullptr;
    std::size_t size = 0;
    if (status == Status::success) {
        status = api().cuLinkComplete(linker.get(), &binary, &size);
    }
    check_build(*context, status, "compiling the PTX", log.data());
    return {static_cast<const char*>(binary), size};
}

}  // namespace

std::unique_ptr<Program> Program::build(const ContextPtr& context,
                                        const hal::ProgramSource& source) {
    const bool is_ptx = source.format == hal::CodeFormat::ptx;
    std::string binary = is_ptx ? compile(context, source.bytes) : source.bytes;
    hal::ProgramLayout layout = source.layout;
    hal::Reflection reflection;
    if (is_ptx && source.is_native) {
        const Signature signature = read_signature(source.bytes, source.entry_point);
        reflection = {signature.parameters, signature.group_size};
        layout = reflection.layout();
        for (std::size_t index = 0; index < layout.arguments.size(); ++index) {
            layout.arguments[index].bytes = signature.parameter_bytes[index];
        }
    }
    return std::make_unique<Program>(context, std::move(binary), source.entry_point,
                                     std::move(layout), std::move(reflection));
}

Program::Program(const ContextPtr& context, std::string binary, const std::string& entry_point,
                 hal::ProgramLayout layout, hal::Reflection reflection)
    : hal::Program(std::move(layout)),
      binary_(std::move(binary)),
      reflection_(std::move(reflection)) {
    const Context::Scope scope(*context);
    module_ =
        std::make_shared<const Module>(context, "cuModuleLoadData", [&](ModuleHandle* handle) {
            const Status status = api().cuModuleLoadData(handle, binary_.data());
            check_build(*context, status, "cuModuleLoadData");
            return status;
        });
    check_build(*context,
                api().cuModuleGetFunction(&function_, module_->get(), entry_point.c_str()),
                "cuModuleGetFunction");
    int shared_bytes = 0;
    context->check(
        api().cuFuncGetAttribute(&shared_bytes, FunctionAttribute::shared_bytes, function_),
        "cuFuncGetAttribute");
    reflection_.shared_bytes = shared_bytes;
}

}  // namespace polyglaze::cuda

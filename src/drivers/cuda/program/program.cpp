#include "drivers/cuda/program/program.hpp"

#include <array>
#include <vector>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/cuda/program/reflection.hpp"

namespace polyglaze::cuda {
namespace {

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

/// The driver keeps the machine code in a cache of its own. Its linker would give us that code, but
/// compiles as for separate linking, with up to twice the registers.
std::shared_ptr<const Module> compile(const ContextPtr& context, const std::string& ptx) {
    std::vector<char> log(16 << 10);
    std::array options{JitOption::error_log, JitOption::error_log_bytes};
    // NOLINTNEXTLINE(*-int-to-ptr): CUDA takes a number in place of a pointer.
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    return std::make_shared<const Module>(context, "cuModuleLoadDataEx", [&](ModuleHandle* handle) {
        const Status status = api().cuModuleLoadDataEx(handle, ptx.c_str(), options.size(),
                                                       options.data(), values.data());
        check_build(*context, status, "compiling the PTX", log.data());
        return status;
    });
}

}  // namespace

std::unique_ptr<Program> Program::build(const ContextPtr& context,
                                        const hal::ProgramSource& source) {
    std::shared_ptr<const Module> module = compile(context, source.bytes);
    hal::ProgramLayout layout = source.layout;
    hal::Reflection reflection;
    if (source.is_native) {
        const Signature signature = read_signature(source.bytes, source.entry_point);
        reflection = {signature.parameters, signature.group_size};
        layout = reflection.layout();
        for (std::size_t index = 0; index < layout.arguments.size(); ++index) {
            layout.arguments[index].bytes = signature.parameter_bytes[index];
        }
    }
    return std::make_unique<Program>(*context, std::move(module), source, std::move(layout),
                                     std::move(reflection));
}

Program::Program(const Context& context, std::shared_ptr<const Module> module,
                 const hal::ProgramSource& source, hal::ProgramLayout layout,
                 hal::Reflection reflection)
    : hal::Program(std::move(layout)),
      ptx_(source.bytes),
      reflection_(std::move(reflection)),
      module_(std::move(module)) {
    const Context::Scope scope(context);
    check_build(context,
                api().cuModuleGetFunction(&function_, module_->get(), source.entry_point.c_str()),
                "cuModuleGetFunction");
    int shared_bytes = 0;
    context.check(
        api().cuFuncGetAttribute(&shared_bytes, FunctionAttribute::shared_bytes, function_),
        "cuFuncGetAttribute");
    reflection_.shared_bytes = shared_bytes;
}

}  // namespace polyglaze::cuda

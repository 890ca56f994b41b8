#include "drivers/cuda/program.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/cuda/memory.hpp"
#include "drivers/cuda/operands.hpp"
#include "drivers/cuda/reflection.hpp"

namespace polyglaze::cuda {
namespace {

using Linker = Owned<LinkerHandle, &Api::cuLinkDestroy>;
using Bytes = std::span<const std::byte>;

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

int attribute_of(const Context& context, FunctionHandle function, FunctionAttribute attribute) {
    int value = 0;
    context.check(context->cuFuncGetAttribute(&value, attribute, function), "cuFuncGetAttribute");
    return value;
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
    reflection_.shared_bytes = attribute_of(*context, function_, FunctionAttribute::shared_bytes);
}

KernelLaunch::KernelLaunch(const hal::Program& program, std::span<const hal::Argument> arguments,
                           const hal::Grid& grid)
    : arguments_(arguments), node_{static_cast<const Program&>(program).function()} {
    addresses_.reserve(arguments.size());  // The parameters point into it.
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (const auto* value = std::get_if<Bytes>(&arguments[index])) {
            const std::uint64_t expected = program.layout().arguments.at(index).bytes;
            if (value->size() != expected) {
                base::fail(ErrorCode::invalid_argument,
                           "argument {} has {} bytes, and must have {}", index, value->size(),
                           expected);
            }
            parameters_.push_back(const_cast<std::byte*>(value->data()));
        } else if (const auto* local = std::get_if<LocalMemory>(&arguments[index])) {
            node_.shared_bytes = static_cast<unsigned>(local->bytes);
        } else if (const Memory* memory = memory_in(arguments[index])) {
            parameters_.push_back(&addresses_.emplace_back(memory->address()));
        } else {
            base::fail(ErrorCode::invalid_argument, "argument {} is no buffer and no value", index);
        }
    }
    node_.parameters = parameters_.data();
    set_shape(grid);
}

/// If the grid leaves the size of a work group to us, that size must divide the invocations.
void KernelLaunch::set_shape(const hal::Grid& grid) {
    constexpr std::uint64_t usual_group = 256;
    std::array<std::uint64_t, 3> groups = grid.groups;
    node_.block = grid.group_size;
    if (grid.group_size[0] == 0) {
        std::uint64_t left = usual_group;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            node_.block.at(axis) = static_cast<unsigned>(std::gcd(groups.at(axis), left));
            groups.at(axis) /= node_.block.at(axis);
            left /= node_.block.at(axis);
        }
        node_.block[2] = 1;
    }
    std::ranges::copy(groups, node_.grid.begin());
}

void KernelLaunch::enqueue(const Context& context, StreamHandle stream) const {
    const auto& [function, grid, block, shared_bytes, parameters, extra] = node_;
    const Status status =
        context->cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                shared_bytes, stream, parameters, extra);
    if (status == Status::launch_out_of_resources) {
        base::fail(ErrorCode::device_failed,
                   "its work groups have {} invocations, and its registers allow only {}",
                   block[0] * block[1] * block[2],
                   attribute_of(context, function, FunctionAttribute::max_threads_per_block));
    }
    context.check(status, "cuLaunchKernel");
}

void KernelLaunch::describe(std::string& bytes) const {
    const auto append = [&](Bytes more) {
        bytes.append(reinterpret_cast<const char*>(more.data()), more.size());
    };
    bytes.clear();
    append(std::as_bytes(std::span(node_.grid)));
    append(std::as_bytes(std::span(node_.block)));
    append(std::as_bytes(std::span(&node_.shared_bytes, 1)));
    append(std::as_bytes(std::span(addresses_.data(), addresses_.size())));
    for (const hal::Argument& argument : arguments_) {
        if (const auto* value = std::get_if<Bytes>(&argument)) {
            append(*value);
        }
    }
}

}  // namespace polyglaze::cuda

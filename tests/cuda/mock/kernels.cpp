// Compiling, loading and launching kernels. The mock's machine code is the PTX itself.

#include "kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/immortal.hpp"
#include "memory.hpp"
#include "os/environment.hpp"
#include "process/mock_misbehavior.hpp"
#include "streams.hpp"

namespace polyglaze::test::mock_cuda {
namespace {

using cuda::JitOption;
using cuda::ModuleHandle;

constexpr std::size_t max_threads = 1024;
constexpr std::size_t max_shared_bytes = 48 << 10;
constexpr std::size_t max_parameter_bytes = 4096;

/// Queued launches keep it.
class Module {
public:
    explicit Module(ptx::Module parsed) : code(std::move(parsed)) {
        const ptx::Allocation allocation =
            allocate_on_device(std::max<std::size_t>(code.variables.size(), 1));
        std::ranges::copy(code.variables, allocation.bytes.begin());
        variables = allocation.address;
    }

    ~Module() { free_allocation(variables); }

    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    ptx::Module code;
    Context& context = current_context();
    Address variables = 0;
};

struct Programs {
    Handles<Module> modules{"modules"};

    /// The handle of a function is the address of its kernel.
    std::map<const ptx::Kernel*, ModuleHandle> functions;
};

Programs& programs() {
    static base::Immortal<Programs> instance;
    return *instance;
}

const std::shared_ptr<Module>& module_of(const ptx::Kernel* function) {
    require(programs().functions.contains(function), invalid_handle);
    return programs().modules.at(programs().functions[function]);
}

ptx::Module compile(std::string_view text) {
    ptx::Module module = ptx::parse(text);
    if (module.architecture > architecture()) {
        throw ptx::SyntaxError("error: the target is newer than the device");
    }
    for (const auto& [name, kernel] : module.kernels) {
        if (kernel.shared_bytes > max_shared_bytes ||
            kernel.parameter_bytes > max_parameter_bytes) {
            throw ptx::SyntaxError("error: " + name +
                                   " has too much shared data or too many parameters");
        }
    }
    return module;
}

std::span<char> error_log_among(std::span<const JitOption> options, void** values) {
    std::map<JitOption, void*> given;
    for (std::size_t index = 0; index < options.size(); ++index) {
        given[options[index]] = values[index];
    }
    return {static_cast<char*>(given[JitOption::error_log]),
            reinterpret_cast<std::size_t>(given[JitOption::error_log_bytes])};
}

void keep_copy_of(std::string_view text) {
    if (const auto folder = os::environment("MOCK_CUDA_KEEP_MODULES")) {
        const std::size_t hash = std::hash<std::string_view>()(text);
        std::ofstream(fmt::format("{}/{:016x}.ptx", *folder, hash)) << text;
    }
}

Status status_of(const ptx::Fault& fault) {
    switch (fault.kind) {
        case ptx::Fault::Kind::illegal_address: return Status::illegal_address;
        case ptx::Fault::Kind::misaligned_address: return Status::misaligned_address;
        default: return Status::illegal_instruction;
    }
}

void require_valid_shape(const ptx::Kernel& kernel, const cuda::KernelNode& node) {
    const auto [x, y, z] = node.block;
    const std::size_t threads = std::size_t{x} * y * z;
    require(threads > 0 && threads <= max_threads && z <= 64);
    require(kernel.required_block.value_or(node.block) == node.block);
    require(std::ranges::count(node.grid, 0) == 0 && node.grid[0] <= 0x7fff'ffff &&
            node.grid[1] <= 0xffff && node.grid[2] <= 0xffff);
    require(kernel.shared_bytes + node.shared_bytes <= max_shared_bytes);
}

}  // namespace

Action prepare_launch(const cuda::KernelNode& node) {
    const auto* const kernel = reinterpret_cast<const ptx::Kernel*>(node.function);
    const std::shared_ptr<Module> module = module_of(kernel);
    require(&module->context == &current_context(), invalid_handle);
    require_valid_shape(*kernel, node);
    require(node.extra == nullptr && (node.parameters != nullptr || kernel->parameters.empty()));

    ptx::Launch launch{kernel,
                       node.grid,
                       node.block,
                       node.shared_bytes,
                       std::vector<std::byte>(kernel->parameter_bytes),
                       module->variables};
    for (std::size_t index = 0; index < kernel->parameters.size(); ++index) {
        const auto [offset, bytes] = kernel->parameters[index];
        std::memcpy(&launch.parameters[offset], node.parameters[index], bytes);
    }
    return [module, launch = std::move(launch)] {
        try {
            ptx::run(launch, [&](Address address) {
                return allocation_for_kernel(module->context, address);
            });
        } catch (const ptx::Fault& fault) {
            fmt::print(stderr, "mock CUDA: a kernel has failed in {}\n", fault.what());
            throw Failure{status_of(fault)};
        }
    };
}

MOCK_CUDA_FUNCTION cuModuleLoadDataEx(ModuleHandle* handle, const char* text, unsigned option_count,
                                      const JitOption* options, void** values) {
    mock::misbehave_in("build");
    return guarded([&] {
        begin_call(Call::build);
        keep_copy_of(text);
        try {
            programs().modules.add(handle, std::make_shared<Module>(compile(text)));
        } catch (const ptx::SyntaxError& error) {
            if (const std::span log = error_log_among({options, option_count}, values);
                !log.empty()) {
                *fmt::format_to_n(log.data(), log.size() - 1, "ptxas application ptx input, {}",
                                  error.what())
                     .out = '\0';
            }
            throw Failure{invalid_ptx};
        }
    });
}

MOCK_CUDA_FUNCTION cuModuleUnload(ModuleHandle handle) {
    return guarded([&] {
        std::erase_if(programs().functions,
                      [&](const auto& entry) { return entry.second == handle; });
        programs().modules.remove(handle);
    });
}

MOCK_CUDA_FUNCTION cuModuleGetFunction(const ptx::Kernel** function, ModuleHandle handle,
                                       const char* name) {
    return guarded([&] {
        begin_call();
        const auto& kernels = programs().modules.at(handle)->code.kernels;
        require(kernels.contains(name), Status::not_found);
        *function = &kernels.at(name);
        programs().functions[*function] = handle;
    });
}

MOCK_CUDA_FUNCTION cuFuncGetAttribute(int* value, cuda::FunctionAttribute attribute,
                                      const ptx::Kernel* function) {
    return guarded([&] {
        begin_call();
        module_of(function);
        const bool is_shared = attribute == cuda::FunctionAttribute::shared_bytes;
        *value = static_cast<int>(is_shared ? function->shared_bytes : max_threads);
    });
}

MOCK_CUDA_FUNCTION cuLaunchKernel(cuda::FunctionHandle function, unsigned grid_x, unsigned grid_y,
                                  unsigned grid_z, unsigned block_x, unsigned block_y,
                                  unsigned block_z, unsigned shared_bytes,
                                  cuda::StreamHandle handle, void** parameters, void** extra) {
    return guarded([&] {
        const bool fails = begin_call(Call::launch);
        Stream& stream = stream_at(handle);
        require(stream.context == &current_context(), invalid_handle);
        const cuda::KernelNode node{function,
                                    {grid_x, grid_y, grid_z},
                                    {block_x, block_y, block_z},
                                    shared_bytes,
                                    parameters,
                                    extra};
        enqueue(stream, prepare_launch(node), fails);
        ++counter("launches");
    });
}

}  // namespace polyglaze::test::mock_cuda

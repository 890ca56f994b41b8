#include "compute/portable/portable_kernel.hpp"

#include <algorithm>

#include "base/archive.hpp"
#include "base/fail.hpp"
#include "compiler/lower/lower.hpp"
#include "compute/grid.hpp"
#include "compute/portable/portable_call.hpp"
#include "compute/transfers.hpp"

namespace polyglaze::compute {
namespace {

using compiler::KernelModule;
using compiler::Variant;
using ModulePtr = std::shared_ptr<const KernelModule>;

ModulePtr compile_cached(runtime::Cache& cache, const compiler::KernelSource& source,
                         const std::string& identity, const std::string& name) {
    const auto make = [&]() -> runtime::Cache::Made<KernelModule> {
        const auto start = base::Clock::now();
        auto module = std::make_shared<const KernelModule>(compiler::compile_kernel(source, name));
        base::trace().add_here("compile " + name, start);
        return {module, base::pack(*module)};
    };
    const auto restore = [](std::string_view bytes) {
        return std::make_shared<const KernelModule>(base::Unpacker(bytes).next<KernelModule>());
    };
    // The cache remembers errors in memory, and they quote the kernel's name. So the name is part
    // of the key there, but not on disk.
    return cache.get<KernelModule>({identity, base::digest(name)[0]}, make, restore);
}

BuiltKernel build_variant(runtime::Cache& cache, const runtime::DevicePtr& device,
                          const KernelModule& module, const Variant& variant,
                          const base::Digest& kind, const std::string& name) {
    require_buffers(device->info());
    require_group_size(module.signature.group_size, device->info());
    const auto generate = [&] {
        ir::Program program = compiler::lower_kernel(module.binary, module.signature, variant,
                                                     subgroups_of(device->info()));
        require_local_arrays_fit(program, device->info());
        return KernelProgram{std::move(program)};
    };
    BuiltKernel built(cache, device, base::pack(kind), generate, name);
    if (!built.kernel_interface().blocks[compiler::KernelInterface::table].empty()) {
        base::fail(ErrorCode::limit_exceeded,
                   "its buffers and uniforms exceed the device's room for arguments");
    }
    return built;
}

class PortableKernel final : public Kernel {
public:
    PortableKernel(runtime::Cache& cache, compiler::KernelSource source, std::string name)
        : Kernel(std::move(name), Splitting::transparent),
          cache_(cache),
          source_(std::move(source)),
          identity_(base::pack(std::string_view("kernel"), source_.bytes, source_.is_spirv,
                               source_.entry_point, source_.constants)),
          module_(compile_cached(cache, source_, identity_, this->name())),
          interface_(module_->signature.formals, module_->signature.group_size) {}

    const Interface* kernel_interface() const override { return &interface_; }

    std::shared_ptr<KernelBuilds> default_builds() const override {
        Variant variant;
        for (const compiler::Resource& resource : module_->signature.resources) {
            variant.choices.push_back(default_choice(resource));
        }
        return builds_for(variant);
    }

    std::shared_ptr<const Call> bind(std::span<const Argument* const> arguments,
                                     Operands& operands) const override {
        Variant variant;
        auto call =
            std::make_shared<PortableCall>(module_->signature, arguments, operands, variant);
        call->builds = builds_for(variant);
        return call;
    }

    KernelPtr specialize(std::span<const Argument> constants) const override {
        compiler::KernelSource source = source_;
        const Matches given = match(constants, interface_.formals);
        for (std::size_t index = 0; index < given.size(); ++index) {
            if (given[index] != nullptr) {
                set_constant(source, interface_.formals[index], *given[index]);
            }
        }
        return load_portable_kernel(cache_, std::move(source), name());
    }

private:
    static void set_constant(compiler::KernelSource& source, const compiler::Formal& formal,
                             const Argument& argument) {
        if (formal.parameter.kind != KernelParameter::Kind::constant) {
            base::fail(ErrorCode::invalid_argument, "'{}' is not a specialization constant",
                       argument.name);
        }
        spirv::Words bits((size_of(formal.parameter.type) + 3) / 4);
        store_numbers(argument, formal.parameter, std::as_writable_bytes(std::span(bits)).data());
        std::erase_if(source.constants,
                      [&](const auto& old) { return old.first == formal.resource; });
        source.constants.emplace_back(formal.resource, std::move(bits));
    }

    std::shared_ptr<KernelBuilds> builds_for(const Variant& variant) const {
        const std::scoped_lock lock(mutex_);
        for (const auto& [known, builds] : builds_) {
            if (known == variant) {
                return builds;
            }
        }
        const base::Digest kind = base::digest(base::pack(identity_, variant));
        auto load = [&cache = cache_, module = module_, variant, kind,
                     name = name()](const runtime::DevicePtr& device) {
            return build_variant(cache, device, *module, variant, kind, name);
        };
        return builds_.emplace_back(variant, std::make_shared<KernelBuilds>(kind, std::move(load)))
            .second;
    }

    runtime::Cache& cache_;
    compiler::KernelSource source_;
    std::string identity_;
    ModulePtr module_;
    Interface interface_;
    mutable std::mutex mutex_;
    mutable std::vector<std::pair<Variant, std::shared_ptr<KernelBuilds>>> builds_;
};

}  // namespace

KernelPtr load_portable_kernel(runtime::Cache& cache, compiler::KernelSource source,
                               std::string name) {
    return std::make_shared<PortableKernel>(cache, std::move(source), std::move(name));
}

}  // namespace polyglaze::compute

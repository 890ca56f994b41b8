#include "programs/build.hpp"

#include "base/archive.hpp"
#include "compute/native/includes.hpp"
#include "compute/program.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {
namespace {

using opencl::Module;

/// Adds -cl-kernel-arg-info, since the scheduler needs each parameter's qualifiers.
std::string options_for_source(const std::string& options, const compute::Includes& includes) {
    return "-cl-kernel-arg-info " + options + includes.options();
}

Module module_of_source(runtime::Device& real, const std::string& source) {
    return Module::from_source(driver_of(real).context(), vendor_handle_of(real), source);
}

Module module_of_binary(runtime::Device& real, std::string_view binary) {
    return Module::from_binary(driver_of(real).context(), vendor_handle_of(real), binary);
}

/// Adds a build to the trace, from this object's construction until `finish`.
class TracedBuild {
public:
    TracedBuild(runtime::Device& real, std::string_view name) : real_(real), name_(name) {
        real.driver();  // Opening the device is no part of the build's time.
        start_ = base::Clock::now();
    }

    /// Returns the result of building the module.
    std::shared_ptr<Build> finish(Module module, cl_int status, cl_program_binary_type type,
                                  const base::Digest& identity) const {
        auto build = std::make_shared<Build>();
        build->status = status;
        build->log = module.log();
        build->identity = identity;
        if (build->succeeded()) {
            build->type = type;
            build->module = std::move(module);
            real_.register_evictable(build);
        }
        base::trace().add_since(real_.track("builds"), name_, start_);
        return build;
    }

private:
    runtime::Device& real_;
    std::string_view name_;
    base::Clock::time_point start_;
};

void ask_for_kernels(Build& build) {
    if (build.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
        build.kernels = opencl::facts_of_kernels(*build.module);
    }
}

std::shared_ptr<Build> build_uncached(runtime::Device& real, const std::string& source,
                                      const std::string& options, const base::Digest& identity) {
    const TracedBuild traced(real, "build");
    Module module = module_of_source(real, source);
    const cl_int status = module.build(options);
    auto build = traced.finish(module, status, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, identity);
    build->log = with_source_line_numbers(build->log, source);
    ask_for_kernels(*build);
    return build;
}

std::shared_ptr<Build> build_binary(runtime::Device& real, std::string_view binary,
                                    const std::string& options, const base::Digest& identity) {
    const TracedBuild traced(real, "load");
    Module module = module_of_binary(real, binary);
    const cl_int status = module.build(options);
    return traced.finish(module, status, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, identity);
}

BuildPtr restore(runtime::Device& real, std::string_view bytes, const std::string& options,
                 const base::Digest& identity) {
    base::Unpacker entry(bytes);
    auto binary = entry.next<std::string>();
    const std::shared_ptr<Build> build = build_binary(real, binary, options, identity);
    require(build->succeeded(), build->status);
    build->set_binary(std::move(binary));
    build->log = entry.next<std::string>();
    build->kernels = entry.next<std::vector<opencl::KernelFacts>>();
    return build;
}

/// Thrown to return a build without caching it. A header changed while the compiler ran, so nobody
/// knows which version of the header the build has.
struct Uncacheable : std::exception {
    explicit Uncacheable(BuildPtr made) : build(std::move(made)) {}

    BuildPtr build;
};

}  // namespace

const std::string& Build::binary() const {
    std::call_once(has_binary_, [this] { binary_ = module ? module->binary() : ""; });
    return binary_;
}

void Build::set_binary(std::string bytes) {
    std::call_once(has_binary_, [&] { binary_ = std::move(bytes); });
}

BuildPtr build_source(runtime::Device& real, const std::string& source, const std::string& options,
                      const MacroNames& hidden) {
    const compute::Includes includes(source, options);
    const std::string text = with_device_macros(source, options, hidden);
    const std::string all_options = options_for_source(options, includes);
    const std::string inputs = base::pack(std::string("whole program"), text, all_options);
    const base::Digest identity = base::digest(inputs);
    if (!includes.fingerprint) {
        return build_uncached(real, text, all_options, identity);
    }
    const auto make = [&]() -> runtime::Cache::Made<Build> {
        const BuildPtr build = build_uncached(real, text, all_options, identity);
        if (compute::Includes(source, options).fingerprint != includes.fingerprint) {
            throw Uncacheable(build);
        }
        const std::string& binary = build->binary();
        return {build, binary.empty() ? "" : base::pack(binary, build->log, build->kernels)};
    };
    try {
        return runtime::cache().get<Build>(
            compute::cache_key_for(real, inputs), make,
            [&](std::string_view entry) { return restore(real, entry, all_options, identity); });
    } catch (const Uncacheable& uncacheable) {
        return uncacheable.build;
    }
}

BuildPtr compile_source(runtime::Device& real, const std::string& source,
                        const std::string& options, const MacroNames& hidden,
                        std::span<const Module::Header> headers) {
    const TracedBuild traced(real, "compile");
    const std::string text = with_device_macros(source, options, hidden);
    Module module = module_of_source(real, text);
    const std::string all_options = options_for_source(options, {source, options});
    const cl_int status = module.compile(all_options, headers);
    auto build = traced.finish(module, status, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                               base::digest(base::pack(text, all_options)));
    build->log = with_source_line_numbers(build->log, text);
    return build;
}

BuildPtr link_builds(runtime::Device& real, std::span<const BuildPtr> inputs,
                     const std::string& options) {
    std::vector<Module> modules;
    std::string identities = options;
    for (const BuildPtr& input : inputs) {
        modules.push_back(*input->module);
        base::pack_into(identities, input->identity);
    }
    const bool is_library = options.find("-create-library") != std::string::npos;
    const TracedBuild traced(real, "link");
    const auto [module, status] = Module::link(modules, options);
    const std::shared_ptr<Build> build = traced.finish(
        module, status,
        is_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        base::digest(identities));
    ask_for_kernels(*build);
    return build;
}

BuildPtr load_stored(runtime::Device& real, StoredBuild stored) {
    auto build = std::make_shared<Build>();
    build->module = module_of_binary(real, stored.binary);
    build->type = stored.type;
    build->kernels = std::move(stored.kernels);
    build->identity = base::digest(stored.binary);
    build->set_binary(std::move(stored.binary));
    return build;
}

BuildPtr build_loaded(runtime::Device& real, const Build& loaded, const std::string& options) {
    const auto build = build_binary(real, loaded.binary(), options, loaded.identity);
    if (build->succeeded() && loaded.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
        build->kernels = loaded.kernels;
        build->set_binary(loaded.binary());
    } else {
        ask_for_kernels(*build);
    }
    return build;
}

}  // namespace polyglaze::icd

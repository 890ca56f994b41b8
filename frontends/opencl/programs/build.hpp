#pragma once

#include <mutex>

#include "base/digest.hpp"
#include "devices/device.hpp"
#include "drivers/opencl/reflection.hpp"
#include "programs/language.hpp"

namespace polyglaze::icd {

/// What one real device's driver has made of a program. Immutable once it is shared.
class Build final : public runtime::Evictable {
public:
    /// The vendor's binary. It is fetched once, on first use, since some drivers are slow to give
    /// it.
    const std::string& binary() const;
    void set_binary(std::string bytes);

    bool succeeded() const { return status == CL_SUCCESS; }

    /// Lets go of the vendor's program, which would keep a closed device's context alive. Only the
    /// cache can still hold the build by then, since a device does not close while a context has
    /// it.
    void discard(const runtime::Device& /*device*/, const std::exception_ptr& /*why*/) override {
        module.reset();
    }

    cl_int status = CL_SUCCESS;
    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    std::optional<opencl::Module> module;
    std::string log;
    std::vector<opencl::KernelFacts> kernels;  ///< Of an executable.
    base::Digest identity{};                   ///< The same for the same code, in any process.

private:
    mutable std::once_flag has_binary_;
    mutable std::string binary_;
};

using BuildPtr = std::shared_ptr<const Build>;

/// A vendor's binary, with the facts that its driver may not report after loading it.
struct StoredBuild {
    std::string vendor;
    std::string device_name;
    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    std::vector<opencl::KernelFacts> kernels;
    std::string binary;

    static auto fields(auto& self) {
        return std::tie(self.vendor, self.device_name, self.type, self.kernels, self.binary);
    }
};

// In the functions below, an error in the code or the options gives a build that has failed. Any
// other error is raised.

/// The only one of these functions that uses the cache.
BuildPtr build_source(runtime::Device& real, const std::string& source, const std::string& options,
                      const MacroNames& hidden);

BuildPtr compile_source(runtime::Device& real, const std::string& source,
                        const std::string& options, const MacroNames& hidden,
                        std::span<const opencl::Module::Header> headers);
BuildPtr link_builds(runtime::Device& real, std::span<const BuildPtr> inputs,
                     const std::string& options);

/// The result can be linked, or built by `build_loaded`, but it cannot be run.
BuildPtr load_stored(runtime::Device& real, StoredBuild stored);
BuildPtr build_loaded(runtime::Device& real, const Build& loaded, const std::string& options);

}  // namespace polyglaze::icd

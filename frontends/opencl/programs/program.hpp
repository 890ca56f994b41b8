#pragma once

#include <map>

#include "kernels/kernel_function.hpp"

namespace polyglaze::icd {

/// A `cl_program`, with its build state on each of its devices.
class Program : public RefCounted<Program, cl_program, CL_INVALID_PROGRAM> {
public:
    Program(ContextPtr context, std::optional<std::string> source,
            std::vector<BuildTarget> targets);

    const ContextPtr& context() const { return context_; }
    const std::optional<std::string>& source() const { return source_; }
    const std::vector<const Device*>& devices() const { return devices_; }

    /// A copy of the present state.
    std::vector<BuildTarget> targets() const;

    /// Raises `CL_INVALID_DEVICE` unless the device is one of the program's.
    BuildTarget target(cl_device_id device) const;

    /// Builds, compiles or links on those devices. Returns the error of the first device that
    /// fails.
    cl_int rebuild(std::span<const Device* const> devices, const BuildRequest& request);

    std::vector<std::string> kernel_names() const;

    /// Returns the function for a new kernel object. Until that object detaches, the program cannot
    /// be built again.
    KernelFunctionPtr attach(const std::string& kernel_name);
    void detach();

private:
    std::vector<BuildTarget> begin_work(std::span<const Device* const> devices);
    void end_work(std::span<const BuildTarget> rebuilt);
    void require_runnable() const;

    ContextPtr context_;
    std::optional<std::string> source_;
    std::vector<const Device*> devices_;

    mutable std::mutex mutex_;
    std::vector<BuildTarget> targets_;
    std::map<std::string, KernelFunctionPtr> functions_;
    std::size_t kernels_attached_ = 0;
};

}  // namespace polyglaze::icd

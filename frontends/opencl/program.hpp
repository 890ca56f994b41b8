#pragma once

#include <map>

#include "routine.hpp"

namespace polyglaze::icd {

class Program : public Counted<Program, cl_program, CL_INVALID_PROGRAM> {
public:
    Program(ContextPtr context, std::optional<std::string> source, std::vector<Target> targets);

    const ContextPtr& context() const { return context_; }
    const std::optional<std::string>& source() const { return source_; }
    const std::vector<const Device*>& devices() const { return devices_; }

    /// As they are just now.
    std::vector<Target> targets() const;

    /// Raises `CL_INVALID_DEVICE` unless it is one of its own.
    Target target(cl_device_id device) const;

    /// Follows the recipe on those devices. Returns the error of the first on which it fails.
    cl_int rework(std::span<const Device* const> devices, const Recipe& recipe);

    std::vector<std::string> kernel_names() const;

    /// For a kernel object. Until that detaches, the program cannot be built again.
    RoutinePtr attach(const std::string& kernel_name);
    void detach();

private:
    std::vector<Target> begin_work(std::span<const Device* const> devices);
    void end_work(std::span<const Target> reworked);
    void require_runnable() const;

    ContextPtr context_;
    std::optional<std::string> source_;
    std::vector<const Device*> devices_;

    mutable std::mutex mutex_;
    std::vector<Target> targets_;
    std::map<std::string, RoutinePtr> routines_;
    std::size_t kernels_attached_ = 0;
};

}  // namespace polyglaze::icd

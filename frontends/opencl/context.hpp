#pragma once

#include <optional>

#include "device.hpp"
#include "polyglaze/policy.hpp"

namespace polyglaze::icd {

/// A set of devices. The vendors' contexts belong to the real devices, so this one is cheap.
/// Immutable.
class Context : public Counted<Context, cl_context, CL_INVALID_CONTEXT> {
public:
    using Notify = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);

    Context(const cl_context_properties* properties, std::vector<const Device*> devices,
            Notify notify, void* user_data);

    const std::vector<const Device*>& devices() const { return devices_; }

    /// Raises `CL_INVALID_DEVICE` unless it is one of those.
    const Device& device(cl_device_id handle) const;

    /// The same for a list, which may be empty. None is given twice.
    std::vector<const Device*> devices(cl_uint count, const cl_device_id* handles) const;

    /// What a queue without a device uses. It may be none of `devices`.
    const Device& scheduled_device() const;

    /// All that its queues can have: `devices`, and that one.
    const std::vector<const Device*>& queue_devices() const { return queue_devices_; }

    Policy policy() const { return policy_; }
    const std::vector<cl_context_properties>& properties() const { return properties_; }

    /// Tells the application's callback what a bare status cannot.
    void report(const std::exception_ptr& error) const;

private:
    void read_properties(const cl_context_properties* properties);

    std::vector<const Device*> devices_;
    std::optional<Device> all_together_;
    std::vector<const Device*> queue_devices_ = devices_;
    std::vector<cl_context_properties> properties_;
    Policy policy_ = Policy::balanced;
    Notify notify_;
    void* user_data_;
};

using ContextPtr = std::shared_ptr<Context>;

}  // namespace polyglaze::icd

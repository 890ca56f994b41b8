#pragma once

#include <list>
#include <optional>

#include "devices/device.hpp"
#include "polyglaze/policy.hpp"

namespace polyglaze::icd {

/// A `cl_context`: a set of devices. It is cheap, since the vendors' contexts belong to the real
/// devices. Immutable.
class Context : public RefCounted<Context, cl_context, CL_INVALID_CONTEXT> {
public:
    using Notify = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);

    Context(const cl_context_properties* properties, std::vector<const Device*> devices,
            Notify notify, void* user_data);

    const std::vector<const Device*>& devices() const { return devices_; }

    /// Raises `CL_INVALID_DEVICE` unless the device is one of the context's.
    const Device& device(cl_device_id handle) const;

    /// The same for a list, which may be empty. Duplicates are dropped.
    std::vector<const Device*> devices(cl_uint count, const cl_device_id* handles) const;

    /// The device of a queue that was made without one. It may be a virtual device that is not
    /// among `devices`.
    const Device& scheduled_device() const;

    /// Every device that a queue of this context can have: `devices` and `scheduled_device`.
    const std::vector<const Device*>& queue_devices() const { return queue_devices_; }

    Policy policy() const { return policy_; }
    const std::vector<cl_context_properties>& properties() const { return properties_; }

    /// Passes the error's message to the application's callback, since a status code cannot carry
    /// it.
    void report(const std::exception_ptr& error) const;

private:
    void read_properties(const cl_context_properties* properties);

    std::vector<const Device*> devices_;
    std::optional<Device> combined_device_;
    std::vector<const Device*> queue_devices_ = devices_;
    std::vector<cl_context_properties> properties_;
    Policy policy_ = Policy::balanced;
    Notify notify_;
    void* user_data_;

    /// The application's objects live in the vendors' contexts. So while this context exists, its
    /// real devices can neither be released through the library nor be reopened after a loss.
    std::list<runtime::Device::Use> device_uses_;
};

using ContextPtr = std::shared_ptr<Context>;

}  // namespace polyglaze::icd

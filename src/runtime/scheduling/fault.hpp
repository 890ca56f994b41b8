#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "polyglaze/error.hpp"
#include "runtime/devices/device.hpp"

// Telling which device is responsible for an error, so that the work can move to another.

namespace polyglaze::runtime {

/// An error for which one device is responsible, so that another device may still do the work.
class Fault : public Error {
public:
    Fault(Device& device, const Error& error) : Error(error), device_(device.weak_from_this()) {}

    /// Null if the device has been destroyed.
    DevicePtr device() const { return device_.lock(); }

private:
    std::weak_ptr<Device> device_;
};

/// Classifies the failure of some work on `device_in_use`. Returns nothing if no device is
/// responsible for it. The responsible device may be another one, whose data the work needed.
std::optional<Fault> as_device_fault(const std::exception_ptr& failure, Device& device_in_use);

/// If the failure is a device's fault, has that device find out whether it is lost.
void note_failure(const std::exception_ptr& failure, Device& device_in_use);

/// Makes a call to `device`, and raises its errors as that device's faults. Use this wherever the
/// call is made on behalf of another device's work.
template <class Call>
auto attribute_errors_to(Device& device, const Call& call) {
    try {
        return call();
    } catch (const Error& error) {
        throw Fault(device, error);
    }
}

}  // namespace polyglaze::runtime

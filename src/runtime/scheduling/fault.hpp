#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "polyglaze/error.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::runtime {

/// A device's failure to do what it should have been able to. Another may do it.
class Fault : public Error {
public:
    Fault(Device& device, const Error& error) : Error(error), device_(device.weak_from_this()) {}

    /// Null if it is gone.
    DevicePtr device() const { return device_.lock(); }

private:
    std::weak_ptr<Device> device_;
};

/// What is to be made of a failure in some work on `worker`, unless no device is to blame for it.
/// The culprit may be another, whose data the work needed.
std::optional<Fault> as_device_fault(const std::exception_ptr& failure, Device& worker);

/// Has that culprit find out whether it is lost.
void note_failure(const std::exception_ptr& failure, Device& worker);

/// Runs a call on `device` that another device's work may depend on.
template <class Call>
auto blaming(Device& device, const Call& call) {
    try {
        return call();
    } catch (const Error& error) {
        throw Fault(device, error);
    }
}

}  // namespace polyglaze::runtime

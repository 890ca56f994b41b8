#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {

std::optional<Fault> as_device_fault(const std::exception_ptr& failure, Device& device_in_use) {
    try {
        std::rethrow_exception(failure);
    } catch (const Error& error) {
        const ErrorCode code = error.code();
        if (code != ErrorCode::out_of_memory && code != ErrorCode::build_failed &&
            code != ErrorCode::device_failed && code != ErrorCode::device_lost) {
            return std::nullopt;
        }
        const auto* const known = dynamic_cast<const Fault*>(&error);
        return known != nullptr && known->device() ? *known : Fault(device_in_use, error);
    } catch (...) {
        return std::nullopt;
    }
}

void note_failure(const std::exception_ptr& failure, Device& device_in_use) {
    const std::optional<Fault> fault = as_device_fault(failure, device_in_use);
    if (const DevicePtr faulty = fault ? fault->device() : nullptr;
        faulty && fault->code() == ErrorCode::device_failed) {
        faulty->check_for_loss();
    }
}

}  // namespace polyglaze::runtime

#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {

std::optional<Fault> as_device_fault(const std::exception_ptr& failure, Device& worker) {
    try {
        std::rethrow_exception(failure);
    } catch (const Error& error) {
        const ErrorCode code = error.code();
        if (code != ErrorCode::out_of_memory && code != ErrorCode::build_failed &&
            code != ErrorCode::device_failed && code != ErrorCode::device_lost) {
            return std::nullopt;
        }
        const auto* const known = dynamic_cast<const Fault*>(&error);
        return known != nullptr && known->device() ? *known : Fault(worker, error);
    } catch (...) {
        return std::nullopt;
    }
}

void note_failure(const std::exception_ptr& failure, Device& worker) {
    const std::optional<Fault> fault = as_device_fault(failure, worker);
    if (const DevicePtr culprit = fault ? fault->device() : nullptr;
        culprit && fault->code() == ErrorCode::device_failed) {
        culprit->examine();
    }
}

}  // namespace polyglaze::runtime

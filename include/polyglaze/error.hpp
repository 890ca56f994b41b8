#pragma once

#include <stdexcept>
#include <string>

#include "polyglaze/export.hpp"

namespace polyglaze {

/// What went wrong. Later releases may add codes.
enum class ErrorCode {
    invalid_argument,  ///< The call is wrong: an unknown name, a value out of range.
    invalid_filter,    ///< A filter's or a kernel's source is wrong. The message says where.
    unsupported,       ///< Valid, but Polyglaze or the device cannot do it.
    limit_exceeded,    ///< Beyond a stated limit, of Polyglaze or of the device.
    no_device,         ///< No device is installed, or none matches the request.
    out_of_memory,     ///< The device or its driver refused an allocation.
    build_failed,      ///< The driver refused a program. The message holds its whole log.
    device_failed,     ///< Any other failure that a driver reported.
    io,                ///< A file could not be read or written.
    internal,          ///< A bug in Polyglaze.
    device_lost,       ///< A device was lost or released, and so were pixels that only it held.
    cancelled,         ///< The caller requested a stop.
};

/// The enumerator's name, such as "out_of_memory".
constexpr const char* error_code_name(ErrorCode code) noexcept {
    switch (code) {
        case ErrorCode::invalid_argument: return "invalid_argument";
        case ErrorCode::invalid_filter: return "invalid_filter";
        case ErrorCode::unsupported: return "unsupported";
        case ErrorCode::limit_exceeded: return "limit_exceeded";
        case ErrorCode::no_device: return "no_device";
        case ErrorCode::out_of_memory: return "out_of_memory";
        case ErrorCode::build_failed: return "build_failed";
        case ErrorCode::device_failed: return "device_failed";
        case ErrorCode::io: return "io";
        case ErrorCode::internal: return "internal";
        case ErrorCode::device_lost: return "device_lost";
        case ErrorCode::cancelled: return "cancelled";
    }
    return "unknown";
}

/// The one exception that Polyglaze raises, apart from `std::bad_alloc`. A plain value, usable from
/// any thread.
class POLYGLAZE_API Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

    ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

}  // namespace polyglaze

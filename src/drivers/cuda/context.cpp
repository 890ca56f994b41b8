#include "drivers/cuda/context.hpp"

#include "base/fail.hpp"

namespace polyglaze::cuda {
namespace {

ErrorCode error_code_of(Status status) {
    switch (status) {
        case Status::out_of_memory: return ErrorCode::out_of_memory;
        case Status::deinitialized:
        case Status::ecc_uncorrectable:
        case Status::nvlink_uncorrectable:
        case Status::illegal_address:
        case Status::launch_timeout:
        case Status::context_is_destroyed:
        case Status::failed_assertion:
        case Status::hardware_stack_error:
        case Status::illegal_instruction:
        case Status::misaligned_address:
        case Status::invalid_address_space:
        case Status::invalid_program_counter:
        case Status::launch_failed:
        case Status::unknown: return ErrorCode::device_lost;
        default: break;
    }
    // The application's capture of a graph is at fault then, and not the device.
    const bool is_about_capture =
        status >= Status::first_capture_error && status <= Status::last_capture_error;
    return is_about_capture ? ErrorCode::invalid_argument : ErrorCode::device_failed;
}

}  // namespace

// If one of these calls fails, so does the call that the scope is for, which reports it.
Context::Scope::Scope(const Context& context) noexcept {
    api().cuCtxGetCurrent(&previous_);
    has_switched_ = previous_ != context.handle_;
    if (has_switched_) {
        api().cuCtxSetCurrent(context.handle_);
    }
    api().cuThreadExchangeStreamCaptureMode(&previous_mode_);
}

Context::Scope::~Scope() {
    if (previous_mode_ != CaptureMode::relaxed) {
        api().cuThreadExchangeStreamCaptureMode(&previous_mode_);
    }
    if (has_switched_) {
        api().cuCtxSetCurrent(previous_);
    }
}

Context::Context(Ordinal device) : device_(device) {
    check(api().cuDevicePrimaryCtxRetain(&handle_, device), "cuDevicePrimaryCtxRetain");
}

Context::~Context() {
    api().cuDevicePrimaryCtxRelease(device_);
}

void Context::fail(Status status, std::string_view call) const {
    const ErrorCode code = error_code_of(status);
    if (code == ErrorCode::device_lost) {
        is_lost_ = true;
    }
    base::fail(code, "{} failed with {}", call, api().name_of(status));
}

}  // namespace polyglaze::cuda

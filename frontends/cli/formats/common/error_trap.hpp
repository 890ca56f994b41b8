#pragma once

#include <cerrno>
#include <csetjmp>
#include <stdexcept>
#include <string>
#include <system_error>

#include "formats/common/decoding.hpp"

namespace polyglaze::cli {

/// Turns the errors of libjpeg and libpng into exceptions. Their error handlers must not return,
/// and an exception must not pass through C, so a handler jumps back to `run`.
class ErrorTrap {
public:
    enum class Use { reading, writing };

    explicit ErrorTrap(Use use) : use_(use) {}

    /// `call` must have no local object with a destructor while it is inside the library, since
    /// `longjmp` would skip the destructor.
    template <class Call>
    void run(const Call& call) {
        if (setjmp(jump_) != 0) {  // NOLINT(modernize-avoid-setjmp-longjmp)
            if (system_error_ != 0) {
                throw std::runtime_error(std::generic_category().message(system_error_));
            }
            throw use_ == Use::reading ? damaged(message_) : std::runtime_error(message_);
        }
        call();
    }

    [[noreturn]] void raise(const char* message) {
        message_ = message;
        std::longjmp(jump_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
    }

    /// Raises the error in `errno`. Call it right after a system call has failed.
    [[noreturn]] void raise_system_error() {
        system_error_ = errno;
        raise("input/output error");
    }

private:
    Use use_;
    std::jmp_buf jump_{};
    std::string message_;
    int system_error_ = 0;
};

}  // namespace polyglaze::cli

#include "status.hpp"

#include <memory>
#include <new>
#include <string>

#include "os/thread_slot.hpp"

namespace polyglaze::c {
namespace {

/// Each thread's latest error message. It is not a `thread_local` string, since that would be
/// destroyed before the application's exit handlers run, and those may still call us.
class LastError {
public:
    static void set(const char* message) noexcept {
        try {
            text() = message;
            shown = text().c_str();
        } catch (const std::bad_alloc&) {
            shown = "there is no memory left, not even for this error's message";
        }
    }

    static const char* get() noexcept { return shown; }

private:
    static std::string& text() {
        static const os::ThreadSlot slot(destroy_text);
        if (slot.get() == nullptr) {
            auto created = std::make_unique<std::string>();
            slot.set(created.get());
            return *created.release();
        }
        return *static_cast<std::string*>(slot.get());
    }

    static void destroy_text(void* message) {
        shown = "";
        delete static_cast<std::string*>(message);
    }

    inline static thread_local const char* shown = "";
};

pgz_status record_error(pgz_status status, const char* message) noexcept {
    LastError::set(message);
    return status;
}

}  // namespace

pgz_status status_of(ErrorCode code) noexcept {
    return static_cast<pgz_status>(code) + 1;
}

pgz_status record_current_exception() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return record_error(status_of(error.code()), error.what());
    } catch (const std::bad_alloc&) {
        return record_error(PGZ_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    } catch (const std::exception& error) {
        return record_error(PGZ_ERROR_INTERNAL, error.what());
    } catch (...) {
        return record_error(PGZ_ERROR_INTERNAL, "an exception of an unknown type");
    }
}

void cancel_unless(bool answer, const char* callback) {
    if (!answer) {
        throw Error(ErrorCode::cancelled,
                    fmt::format("the callback '{}' returned false", callback));
    }
}

}  // namespace polyglaze::c

const char* pgz_status_name(pgz_status status) {
    if (status <= PGZ_OK) {
        return status == PGZ_OK ? "ok" : "unknown";
    }
    return polyglaze::error_code_name(static_cast<polyglaze::ErrorCode>(status - 1));
}

const char* pgz_last_error() {
    return polyglaze::c::LastError::get();
}

#include "drivers/gl/context/own_session.hpp"

#include "base/fail.hpp"

namespace polyglaze::gl {

OwnSession::OwnSession(const ContextRecipe& recipe) try
    : context_(recipe), session_(recipe.egl->loader(), Owner::polyglaze) {
    require_no_error();
} catch (const Error& error) {
    if (error.code() == ErrorCode::no_device) {
        base::fail(ErrorCode::device_failed, "{}", error.what());
    }
    throw;
}

void OwnSession::require_no_reset() const {
    if (const std::optional<std::string_view> reason = session_.take_reset()) {
        base::fail(ErrorCode::device_lost, "{}", *reason);
    }
}

void OwnSession::require_no_error() const {
    require_no_reset();
    if (const GLenum error = session_.gl.take_error(); error != GL_NO_ERROR) {
        fail_with(error);
    }
}

std::exception_ptr OwnSession::error_of(const std::function<void(const Session&)>& function) const {
    std::exception_ptr raised;
    try {
        function(session_);
    } catch (...) {
        raised = std::current_exception();
    }
    try {
        require_no_error();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::device_lost) {
            throw;
        }
        return raised ? raised : std::current_exception();
    }
    return raised;
}

}  // namespace polyglaze::gl

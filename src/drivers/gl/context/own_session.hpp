#pragma once

#include <exception>
#include <functional>

#include "drivers/gl/egl.hpp"
#include "drivers/gl/session.hpp"

// A context of our own, on the thread that uses it.

namespace polyglaze::gl {

/// Makes a context with its session, and turns what GL reports there into errors.
class OwnSession {
public:
    /// The recipe has worked before, so any failure is a fault of the device.
    explicit OwnSession(const ContextRecipe& recipe);

    const Session& get() const { return session_; }

    /// Raises `device_lost` if the driver has reset the context.
    void require_no_reset() const;

    /// Also raises any error that GL has noted since the last check, and clears it.
    void require_no_error() const;

    /// Calls the function. Returns what it raised, or else the error that GL noted meanwhile.
    /// Raises `device_lost` instead if the context was lost, since queries then give garbage.
    std::exception_ptr error_of(const std::function<void(const Session&)>& function) const;

private:
    CurrentContext context_;
    Session session_;
};

}  // namespace polyglaze::gl

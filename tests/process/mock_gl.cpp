// The GL functions of the mock EGL vendor, which fail as `MockFaults` says.

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "mock_egl.hpp"
#include "mock_faults.hpp"
#include "os/environment.hpp"

namespace polyglaze::test::mock {
namespace {

using Call = MockFaults::Call;
using Manner = MockFaults::Manner;
using gl::Api;

MockFaults faults;

enum class Health {
    sound,
    dropping,  ///< Commands do nothing and raise no error. Waits succeed.
    hanging,   ///< The same, but a sync object is never signaled.
    lost,      ///< Every call does nothing, and raises `GL_CONTEXT_LOST`.
};

/// What has happened to the context of this thread.
thread_local struct ContextRecord {
    bool is_faulty = false;
    bool reports_resets = false;
    Health health = Health::sound;
    GLenum error = GL_NO_ERROR;
    GLenum unflushed_error = GL_NO_ERROR;
    GLenum reset_status = GL_NO_ERROR;
} context;

void raise(GLenum error) {
    if (context.error == GL_NO_ERROR) {
        context.error = error;
    }
}

/// Sends the commands so far to the device, as a driver may also do to make room for an allocation.
void flush() {
    raise(std::exchange(context.unflushed_error, GL_NO_ERROR));
}

/// A watchdog acts only some time after the command was given.
void let_time_pass() {
    flush();
    if (context.health == Health::dropping || context.health == Health::hanging) {
        context.reset_status = GL_GUILTY_CONTEXT_RESET;
    }
}

void fail(Call call) {
    switch (faults.manner.load()) {
        case Manner::refusal: raise(GL_OUT_OF_MEMORY); break;
        case Manner::late: context.unflushed_error = GL_OUT_OF_MEMORY; break;
        case Manner::loss:
            context.health = Health::lost;
            context.reset_status = GL_UNKNOWN_CONTEXT_RESET;
            raise(GL_CONTEXT_LOST);
            break;
        case Manner::silent_loss:
            context.health = call == Call::wait ? Health::hanging : Health::dropping;
            break;
    }
}

/// Returns whether a call goes on to Mesa. A function that `MockFaults` does not count has no kind.
bool is_carried_out(std::optional<Call> kind, bool has_result) {
    if (context.health == Health::lost) {
        raise(GL_CONTEXT_LOST);
        return false;
    }
    if (kind == Call::allocation) {
        flush();
    }
    if (kind && context.is_faulty && faults.strikes(*kind)) {
        fail(*kind);
        if (faults.manner != Manner::silent_loss) {
            return false;
        }
    }
    const bool is_command = kind == Call::launch || kind == Call::write || kind == Call::read;
    return !is_command || has_result || context.health == Health::sound;
}

/// Stands in for the function that a member of `Api` would hold.
template <auto member>
struct Wrapped;

template <class Result, class... Args, Result (*Api::*member)(Args...)>
struct Wrapped<member> {
    static Result call(Args... args) {
        return is_carried_out(kind, !std::is_void_v<Result>) ? real(args...) : Result();
    }

    static void* install(void* mesa, std::optional<Call> kind_of_call) {
        real = reinterpret_cast<Result (*)(Args...)>(mesa);
        kind = kind_of_call;
        return reinterpret_cast<void*>(call);
    }

    inline static Result (*real)(Args...) = nullptr;
    inline static std::optional<Call> kind;
};

GLenum take_error() {
    const GLenum own = std::exchange(context.error, GL_NO_ERROR);
    return own != GL_NO_ERROR ? own : Wrapped<&Api::GetError>::real();
}

/// As in Mesa, a reset is reported once, and from then on the context is lost.
GLenum take_reset_status() {
    if (!context.reports_resets || context.reset_status == GL_NO_ERROR) {
        return GL_NO_ERROR;
    }
    context.health = Health::lost;
    return std::exchange(context.reset_status, GL_NO_ERROR);
}

void flush_commands() {
    flush();
    Wrapped<&Api::Flush>::call();
}

void finish_commands() {
    Wrapped<&Api::Finish>::call();
    let_time_pass();
}

GLenum wait_for_sync(GLsync sync, GLbitfield flags, GLuint64 timeout) {
    const GLenum status = Wrapped<&Api::ClientWaitSync>::call(sync, flags, timeout);
    let_time_pass();
    if (context.health == Health::hanging) {
        return GL_TIMEOUT_EXPIRED;
    }
    return status == 0 ? GL_WAIT_FAILED : status;
}

void require_room_for(std::int64_t size) {
    const auto largest = os::environment("MOCK_GL_LARGEST_ALLOCATION");
    if (largest && size > std::stol(*largest)) {
        raise(GL_OUT_OF_MEMORY);
    }
}

void define_buffer(GLenum target, GLsizeiptr bytes, const void* data, GLenum usage) {
    Wrapped<&Api::BufferData>::call(target, bytes, data, usage);
    require_room_for(bytes);
}

void define_texture(GLenum target, GLint level, GLint internal_format, GLsizei width,
                    GLsizei height, GLint border, GLenum format, GLenum type, const void* data) {
    if (format == GL_RED && os::environment("MOCK_GL_REFUSES_RED")) {
        raise(GL_INVALID_OPERATION);
        return;
    }
    Wrapped<&Api::TexImage2D>::call(target, level, internal_format, width, height, border, format,
                                    type, data);
    require_room_for(std::int64_t{width} * height);
}

/// Both directions of a transfer through pinned memory are copies, which count as writes.
std::optional<Call> kind_of(std::string_view name) {
    static const std::map<std::string_view, Call> kinds{
        {"glBufferData", Call::allocation},   {"glBufferStorage", Call::allocation},
        {"glTexImage2D", Call::allocation},   {"glTexStorage2D", Call::allocation},
        {"glCreateProgram", Call::build},     {"glCompileShader", Call::build},
        {"glLinkProgram", Call::build},       {"glProgramBinary", Call::build},
        {"glGetProgramBinary", Call::build},  {"glDispatchCompute", Call::launch},
        {"glDrawArrays", Call::launch},       {"glBufferSubData", Call::write},
        {"glCopyBufferSubData", Call::write}, {"glTexSubImage2D", Call::write},
        {"glReadPixels", Call::read},         {"glMapBufferRange", Call::read},
        {"glFenceSync", Call::wait},          {"glClientWaitSync", Call::wait}};
    const auto found = kinds.find(name);
    return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

void* wrap_gl_function(std::string_view name, void* real) {
    using Installer = void* (*)(void*, std::optional<Call>);
#define POLYGLAZE_INSTALLER(group, function) {"gl" #function, Wrapped<&Api::function>::install},
    static const std::map<std::string_view, Installer> installers{
        POLYGLAZE_GL_FUNCTIONS(POLYGLAZE_INSTALLER)};
#undef POLYGLAZE_INSTALLER
    static const std::map<std::string_view, void*> special{
        {"glGetError", reinterpret_cast<void*>(take_error)},
        {"glGetGraphicsResetStatus", reinterpret_cast<void*>(take_reset_status)},
        {"glFlush", reinterpret_cast<void*>(flush_commands)},
        {"glFinish", reinterpret_cast<void*>(finish_commands)},
        {"glClientWaitSync", reinterpret_cast<void*>(wait_for_sync)},
        {"glBufferData", reinterpret_cast<void*>(define_buffer)},
        {"glTexImage2D", reinterpret_cast<void*>(define_texture)}};

    if (real == nullptr || !installers.contains(name)) {
        return real;
    }
    void* const wrapped = installers.at(name)(real, kind_of(name));
    return special.contains(name) ? special.at(name) : wrapped;
}

bool begin_context(bool is_faulty, bool reports_resets) {
    context = {is_faulty, reports_resets};
    return !is_faulty || !faults.strikes(Call::allocation);
}

}  // namespace polyglaze::test::mock

polyglaze::test::MockFaults* mock_faults() {
    return &polyglaze::test::mock::faults;
}

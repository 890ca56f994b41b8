#include "drivers/gl/context.hpp"

namespace polyglaze::gl {

base::Interval run_timed(const Command& command, Work work, const Session& session) {
    if (work != Work::timed_kernel && !base::trace().recording()) {
        command(session);
        return {};
    }
    session.gl.Finish();
    const auto start = base::Clock::now();
    command(session);
    session.gl.Finish();
    return {start, base::Clock::now()};
}

Object::~Object() {
    if (deleter_ != nullptr) {
        context_->defer([name = name_, deleter = deleter_](const Session& session) {
            deleter(session.gl, name);
        });
    }
}

}  // namespace polyglaze::gl

#include "drivers/gl/context/context.hpp"

namespace polyglaze::gl {

Object::~Object() {
    if (deleter_ != nullptr) {
        context_->defer([name = name_, deleter = deleter_](const Session& session) {
            deleter(session.gl, name);
        });
    }
}

}  // namespace polyglaze::gl

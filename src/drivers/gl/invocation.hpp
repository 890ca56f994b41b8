#pragma once

#include <vector>

#include "drivers/gl/memory.hpp"
#include "drivers/gl/program.hpp"

namespace polyglaze::gl {

/// A program with a copy of its arguments, so that it can run later on another thread.
/// Running it makes no GL object and looks nothing up.
class Invocation {
public:
    Invocation(const hal::Program& program, std::span<const hal::Argument> arguments);

    void dispatch(const Session& session, const hal::Grid& grid) const;
    void draw(const Session& session, std::span<const Resource> targets,
              const hal::Viewport& viewport) const;

private:
    void bind(const Session& session, State& state) const;

    std::shared_ptr<const Program::Linked> program_;
    std::vector<KeptArgument> arguments_;
};

}  // namespace polyglaze::gl

#pragma once

#include "drivers/gl/program/arguments.hpp"
#include "drivers/gl/program/program.hpp"

// Running a program. These functions make no GL object and look up no name.

namespace polyglaze::gl {

void dispatch(const Session& session, const LinkedProgram& program, const Arguments& arguments,
              const hal::Grid& grid);

void draw(const Session& session, const LinkedProgram& program, const Arguments& arguments,
          std::span<const Resource> targets, const hal::Viewport& viewport);

}  // namespace polyglaze::gl

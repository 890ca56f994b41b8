#pragma once

namespace polyglaze::cli {

/// Parses the program's arguments and runs the command that they name.
void run_command_line(int argc, const char* const* argv);

}  // namespace polyglaze::cli

#pragma once

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

// What `polyglaze exec` needs to run another program in place of this one.

namespace polyglaze::os {

/// Sets an environment variable. No other thread may use the environment meanwhile.
void set_environment(const char* name, const std::string& value);

/// The file of the loaded library or program that holds `address`, with symbolic links resolved.
std::filesystem::path module_file(const void* address);

/// Runs `command` in place of this process, and searches PATH for its first word. Returns only if
/// it cannot be started, with the reason.
std::error_code replace_process(std::vector<std::string> command);

}  // namespace polyglaze::os

#pragma once

#include <filesystem>
#include <string>

namespace polyglaze::os {

/// Text that changes when a file or a folder does, or comes or goes.
std::string file_stamp(const std::filesystem::path& file);

/// What has a say in how drivers load and behave: their environment variables, and the process's
/// limits, under which a good one may crash.
std::string driver_settings_fingerprint();

/// Text that changes when the drivers that a process would find may have: with the variables that
/// drivers read, with installed libraries and cards, at a restart, and else once a day.
std::string environment_fingerprint();

}  // namespace polyglaze::os

#pragma once

#include <filesystem>
#include <string>

// Fingerprints of the machine's state, which tell when a stored result about drivers is out of
// date.

namespace polyglaze::os {

/// Text that changes when a file or a folder is modified, created or removed.
std::string file_stamp(const std::filesystem::path& file);

/// Text that changes with the settings that affect how drivers load and behave: their environment
/// variables, and the process's resource limits, under which even a good driver may crash.
std::string driver_settings_fingerprint();

/// Text that changes whenever a process might find other drivers: with the variables that drivers
/// read, with installed libraries and cards, at a reboot, and otherwise once a day.
std::string environment_fingerprint();

}  // namespace polyglaze::os

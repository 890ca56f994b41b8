#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "devices/device.hpp"

// Gives a source the macros of the device that the platform reports, where the vendor's compiler
// would give it those of the vendor's device.

namespace polyglaze::icd {

using MacroNames = std::vector<std::string>;

/// The macros that the source might test, of extensions that `member` has and `device` does not
/// report. Such a source would otherwise choose other types on that member than its host code did.
MacroNames macros_to_hide(const Device& device, const runtime::Device& member,
                          std::string_view source, std::string_view options);

/// The source after directives that set the version macros and remove the `hidden` ones. Its lines
/// keep their numbers.
std::string with_device_macros(std::string_view source, std::string_view options,
                               const MacroNames& hidden);

/// A compiler's log for a `text` from that function, with the line numbers of the source. Only
/// NVIDIA's needs correcting, since it ignores `#line`.
std::string with_source_line_numbers(std::string_view log, std::string_view text);

}  // namespace polyglaze::icd

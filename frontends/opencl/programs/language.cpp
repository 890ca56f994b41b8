#include "programs/language.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"

namespace polyglaze::icd {
namespace {

constexpr std::string_view start_of_source = "#line 1\n";

/// The optional features of OpenCL C 3.0. Each has a macro that starts with `__opencl_c_`.
constexpr std::array later_features{"3d_image_writes",
                                    "atomic_order_acq_rel",
                                    "atomic_order_seq_cst",
                                    "atomic_scope_all_devices",
                                    "atomic_scope_device",
                                    "device_enqueue",
                                    "fp16",
                                    "fp64",
                                    "generic_address_space",
                                    "images",
                                    "pipes",
                                    "program_scope_global_variables",
                                    "read_write_images",
                                    "subgroups",
                                    "work_group_collective_functions"};

/// For a compiler whose default language is later than 1.2, as PoCL's is. Passing -cl-std=CL1.2
/// instead would leave PoCL 7 without its image functions.
std::string macros_of_default_language() {
    std::string text =
        "#if __OPENCL_C_VERSION__ > 120\n"
        "#undef __OPENCL_C_VERSION__\n"
        "#define __OPENCL_C_VERSION__ 120\n";
    for (const char* feature : later_features) {
        base::append_line(text, "#undef __opencl_c_{}", feature);
    }
    return text + "#endif\n";
}

}  // namespace

MacroNames macros_to_hide(const Device& device, const runtime::Device& member,
                          std::string_view source, std::string_view options) {
    const auto mentions = [&](std::string_view word) {
        return source.find(word) != std::string_view::npos ||
               options.find(word) != std::string_view::npos;
    };
    MacroNames hidden = device.extensions_lacking(member);
    // If nothing is hidden, the virtual device and the member's own device share one build.
    if (!mentions("include")) {
        std::erase_if(hidden, std::not_fn(mentions));
    }
    return hidden;
}

std::string with_device_macros(std::string_view source, std::string_view options,
                               const MacroNames& hidden) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (source.starts_with(byte_order_mark)) {
        source.remove_prefix(byte_order_mark.size());  // Compilers skip it only at the start.
    }
    // The option -D would redefine the macro, which is an error under -Werror.
    std::string text = "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 120\n";
    if (options.find("-cl-std=") == std::string_view::npos) {
        text += macros_of_default_language();
    }
    for (const std::string& name : hidden) {
        base::append_line(text, "#undef {}", name);
    }
    return fmt::format("{}{}{}", text, start_of_source, source);
}

std::string with_source_line_numbers(std::string_view log, std::string_view text) {
    constexpr std::string_view place = "<kernel>:";  // NVIDIA's name for the source.
    const std::int64_t added =
        1 + std::ranges::count(text.substr(0, text.find(start_of_source)), '\n');
    std::string corrected;
    for (std::size_t found = log.find(place); found != std::string_view::npos;
         found = log.find(place)) {
        corrected += log.substr(0, found + place.size());
        log.remove_prefix(found + place.size());
        std::int64_t line = 0;
        const char* const end = std::from_chars(log.data(), log.data() + log.size(), line).ptr;
        if (line > added) {
            corrected += std::to_string(line - added);
            log.remove_prefix(end - log.data());
        }
    }
    return corrected.append(log);
}

}  // namespace polyglaze::icd

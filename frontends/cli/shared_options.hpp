#pragma once

#include <CLI/CLI.hpp>

#include <optional>
#include <string>
#include <vector>

#include "settings.hpp"

// Adds the options that several commands take. The parser writes to the settings, so they must
// outlive it.

namespace polyglaze::cli {

/// Adds an option whose value is `parse(name, text)`. `parse` refuses a wrong value with our own
/// message, not CLI11's.
template <class Value, class Parse>
CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, Value& value,
                               Parse parse, const std::string& description) {
    const auto take = [name, &value, parse](const std::string& text) { value = parse(name, text); };
    return command.add_option_function<std::string>(name, take, description);
}

CLI::Option* add_steps(CLI::App& command, std::vector<std::string>& words);
/// Those of the render options that a schedule depends on.
void add_device_options(CLI::App& command, RenderSettings& settings);

void add_render_options(CLI::App& command, RenderSettings& settings);
void add_decoder_options(CLI::App& command, std::optional<int>& page, RenderSettings& settings);
void add_sample_options(CLI::App& command, OutputSettings& settings);
void add_encoder_options(CLI::App& command, OutputSettings& settings);

}  // namespace polyglaze::cli

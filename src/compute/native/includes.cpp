#include "compute/native/includes.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>
#include <vector>

#include "base/archive.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace polyglaze::compute {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t longest_header = 64 << 20;
constexpr std::string_view include_word = "include";

/// Whether the text may depend on something that this search does not see, such as the date.
bool has_hidden_inputs(std::string_view text) {
    constexpr std::array words{"__has_include", "__DATE__", "__TIME", "#import", "?\?=", "?\?/"};
    return std::ranges::any_of(
        words, [&](const char* word) { return text.find(word) != std::string_view::npos; });
}

/// Joins the lines that end in a backslash. Compilers allow blanks after the backslash.
std::string spliced(std::string_view text) {
    std::string joined;
    for (const char letter : text) {
        const std::size_t last = letter == '\n' ? joined.find_last_not_of(" \t") : joined.size();
        if (last < joined.size() && joined[last] == '\\') {
            joined.resize(last);
        } else if (letter != '\r') {
            joined += letter;
        }
    }
    return joined;
}

/// The name in quotes or angle brackets that the text starts with, if any.
std::string_view header_name_in(std::string_view text) {
    text = base::trim(text.substr(0, text.find('\n')));
    if (!text.starts_with('"') && !text.starts_with('<')) {
        return {};
    }
    return text.substr(1, text.find(text.front() == '<' ? '>' : '"', 1) - 1);
}

bool may_open_directive(std::string_view before) {
    before = base::trim(before);
    return before.ends_with('#') || before.ends_with("*/") || before.ends_with("%:");
}

/// Drivers do not agree on what quotes and backslashes mean in a folder's name.
bool has_disputed_quoting(std::string_view folder) {
    return folder.find_first_of("'\"\\") != std::string_view::npos;
}

bool may_name_files(std::string_view option) {
    return option.starts_with("-i") || option.starts_with("--") || option.starts_with('@');
}

class HeaderSearch {
public:
    // `read_options` and `follow` return false if they cannot find all the files.

    bool read_options(std::string_view options) {
        std::istringstream words{std::string(options)};
        while (words >> std::ws && !words.eof()) {
            const bool is_folder = options.substr(words.tellg()).starts_with("-I");
            std::string word;
            words.ignore(is_folder ? 2 : 0) >> std::quoted(word);
            if (is_folder ? has_disputed_quoting(word) : may_name_files(word)) {
                return false;
            }
            if (is_folder) {
                folders_.emplace_back(word);
            }
        }
        return !has_hidden_inputs(options);
    }

    bool follow(std::string_view raw_text, const fs::path& own_folder) {
        const std::string whole = spliced(raw_text);
        const std::string_view text = whole;
        for (std::size_t at = text.find(include_word); at != std::string_view::npos;
             at = text.find(include_word, at + 1)) {
            if (!may_open_directive(text.substr(0, at))) {
                continue;
            }
            const std::string_view name = header_name_in(text.substr(at + include_word.size()));
            const auto follow_in = [&](const fs::path& folder) { return visit(folder / name); };
            if (name.empty() || !follow_in(own_folder) ||
                !std::ranges::all_of(folders_, follow_in)) {
                return false;
            }
        }
        return !has_hidden_inputs(text);
    }

    const std::string& findings() const { return findings_; }

private:
    bool visit(const fs::path& file) {
        std::error_code absent;
        if (!fs::is_regular_file(file, absent)) {
            findings_ += '-';
            return true;
        }
        // A file's includes are sought beside the file itself, even if it is a symbolic link.
        const fs::path folder = fs::canonical(fs::absolute(file).parent_path(), absent);
        const std::string text = os::read_file(file, longest_header);
        findings_ += base::pack(base::digest(text));
        return !seen_.insert(folder / file.filename()).second || follow(text, folder);
    }

    std::vector<fs::path> folders_{"."};
    std::set<fs::path> seen_;
    std::string findings_;
};

}  // namespace

Includes::Includes(std::string_view source, std::string_view options) {
    try {
        HeaderSearch search;
        if (search.read_options(options) && search.follow(source, ".")) {
            const std::string& found = search.findings();
            fingerprint = found.empty() ? "" : base::to_hex(base::digest(found));
        }
    } catch (const std::runtime_error&) {
        // The compiler will say what is wrong with that file.
    }
}

std::string Includes::options() const {
    return fingerprint.value_or("").empty() ? "" : " -Dpgz_includes=x" + *fingerprint;
}

}  // namespace polyglaze::compute

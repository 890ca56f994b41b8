#include "drivers/vulkan/vendors.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/hardware.hpp"

namespace polyglaze::vulkan {
namespace {

namespace fs = std::filesystem;

constexpr const char* system_loader = "libvulkan.so.1";
constexpr std::uint64_t longest_manifest = 64 << 10;

constexpr std::array variables_of_loader{"VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE",
                                         "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"};

bool has_file_name(const Vendor& vendor, std::string_view prefix) {
    return fs::path(vendor.library).filename().string().starts_with(prefix);
}

std::string folder_in_home(const char* folder) {
    const std::optional<std::string> home = os::environment("HOME");
    return home ? (fs::path(*home) / folder).string() : "";
}

/// The folders and files that hold manifests, separated by colons.
std::string manifest_places() {
    for (const char* variable : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) {
        if (const std::optional<std::string> chosen = os::environment(variable)) {
            return *chosen;
        }
    }
    const std::string roots = fmt::format(
        "{}:{}:/etc:{}:{}", os::environment("XDG_CONFIG_HOME").value_or(folder_in_home(".config")),
        os::environment("XDG_CONFIG_DIRS").value_or("/etc/xdg"),
        os::environment("XDG_DATA_HOME").value_or(folder_in_home(".local/share")),
        os::environment("XDG_DATA_DIRS").value_or("/usr/local/share:/usr/share"));
    std::string places = os::environment("VK_ADD_DRIVER_FILES").value_or("");
    for (const std::string_view root : base::split(roots, ':')) {
        const fs::path folder = fs::path(root) / "vulkan/icd.d";
        if (std::error_code error; !root.empty() && fs::is_directory(folder, error)) {
            places += ':' + folder.string();
        }
    }
    return places;
}

std::vector<fs::path> manifests_at(const fs::path& place) {
    std::error_code error;
    if (!fs::is_directory(place, error)) {
        return place.empty() ? std::vector<fs::path>() : std::vector{place};
    }
    std::vector<fs::path> manifests;
    for (fs::directory_iterator entry(place, error); entry != fs::directory_iterator();
         entry.increment(error)) {
        // Distributions put the manifests for 32-bit programs into the same folder.
        const fs::path& file = entry->path();
        if (file.extension() == ".json" && file.stem().extension() != ".i686") {
            manifests.push_back(file);
        }
    }
    std::ranges::sort(manifests);
    return manifests;
}

/// Returns the string that follows a key in JSON text, or an empty one.
std::string string_after(std::string_view json, std::string_view quoted_key) {
    const std::size_t key = json.find(quoted_key);
    if (key == std::string_view::npos) {
        return {};
    }
    const std::size_t start = json.find_first_not_of(": \t\r\n", key + quoted_key.size());
    if (start == std::string_view::npos || json[start] != '"') {
        return {};
    }
    std::string value;
    for (std::size_t at = start + 1; at + 1 < json.size() && json[at] != '"'; ++at) {
        at += json[at] == '\\' ? 1 : 0;
        value += json[at];
    }
    return value;
}

Vendor read_manifest(const fs::path& manifest) {
    try {
        const fs::path library =
            string_after(os::read_file(manifest, longest_manifest), R"("library_path")");
        if (library.empty()) {
            base::fail(ErrorCode::io, "the file names no library");
        }
        // The system looks up a bare name. A relative path starts at the manifest.
        return {.name = manifest,
                .library = library.has_parent_path() ? manifest.parent_path() / library : library};
    } catch (const Error& error) {
        return {.name = manifest, .error = error.what()};
    }
}

/// Mesa installs its drivers for all kinds of GPU together, also on machines that have none.
bool is_sure_to_find_nothing(const Vendor& vendor) {
    return has_file_name(vendor, "libvulkan_") && !is_software(vendor) &&
           !os::has_gpu_device_files();
}

}  // namespace

bool is_software(const Vendor& vendor) {
    return has_file_name(vendor, "libvulkan_lvp.") || has_file_name(vendor, "libvk_swiftshader.");
}

std::map<std::string, std::string> environment_for_only(const std::string& vendor) {
    if (vendor == system_loader) {
        return {};
    }
    return {{"VK_DRIVER_FILES", vendor}};
}

std::vector<Vendor> find_vendors() {
    const auto is_set = [](const char* variable) { return os::environment(variable).has_value(); };
    if (std::ranges::any_of(variables_of_loader, is_set)) {
        return {{.name = system_loader, .library = system_loader}};
    }
    std::vector<Vendor> vendors;
    const std::string places = manifest_places();
    for (const std::string_view place : base::split(places, ':')) {
        for (const fs::path& manifest : manifests_at(place)) {
            Vendor vendor = read_manifest(manifest);
            const bool is_repeated =
                vendor.error.empty() &&
                std::ranges::count(vendors, vendor.library, &Vendor::library) > 0;
            if (!is_repeated && !is_sure_to_find_nothing(vendor)) {
                vendors.push_back(std::move(vendor));
            }
        }
    }
    return vendors;
}

}  // namespace polyglaze::vulkan

#include "drivers/opencl/discovery.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/opencl/describe.hpp"
#include "drivers/opencl/device.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/shared_library.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::opencl {
namespace {

namespace fs = std::filesystem;

constexpr const char* system_vendors = "/etc/OpenCL/vendors";
constexpr const char* system_loader = "libOpenCL.so.1";
constexpr const char* own_platform_symbol = "polyglaze_opencl_platform";
constexpr std::uint64_t longest_icd_file = 4096;

bool is_icd_file(const fs::path& path) {
    return base::lower_case(path.extension().string()) == ".icd";
}

fs::path folder_or_file_of(const VendorSearch& search) {
    return search.vendors.empty() ? system_vendors : search.vendors;
}

/// Returns the .icd files and library names of a search, in a stable order.
std::vector<std::string> vendor_names(const VendorSearch& search) {
    const fs::path path = folder_or_file_of(search);
    std::vector<std::string> vendors;
    std::error_code error;
    for (fs::directory_iterator entry(path, error); entry != fs::directory_iterator();
         entry.increment(error)) {
        if (is_icd_file(entry->path())) {
            vendors.push_back(entry->path().string());
        }
    }
    std::ranges::sort(vendors);
    if (!search.vendors.empty() && !fs::is_directory(path, error)) {
        // A bare .icd name means a file in the system's folder, as it does to the system's loader.
        const bool bare = is_icd_file(path) && !fs::exists(path, error);
        vendors.push_back((bare ? system_vendors / path : path).string());
    }
    vendors.insert(vendors.end(), search.extra_libraries.begin(), search.extra_libraries.end());
    if (vendors.empty() && search.vendors.empty() && search.may_use_loader) {
        vendors.emplace_back(system_loader);
    }
    return vendors;
}

std::string library_of(const std::string& vendor) {
    if (!is_icd_file(vendor)) {
        return vendor;
    }
    const std::string text = os::read_file(vendor, longest_icd_file);
    const std::string_view name = base::trim(base::split(base::trim(text), '\n').front());
    if (name.empty()) {
        base::fail(ErrorCode::io, "the file names no library");
    }
    return std::string(name);
}

Vendor resolve_vendor(const std::string& name, bool may_use_loader) {
    try {
        std::string library = library_of(name);
        if (!may_use_loader && fs::path(library).filename().string().starts_with("libOpenCL.")) {
            return {.name = name, .error = "it is a loader, not a vendor's driver"};
        }
        return {.name = name, .library = std::move(library)};
    } catch (const Error& error) {
        return {.name = name, .error = error.what()};
    }
}

using PlatformLister = decltype(&clGetPlatformIDs);

PlatformLister find_platform_lister(const std::string& name) {
    const os::SharedLibrary library(name);
    if (library.find<void*>(own_platform_symbol) != nullptr) {
        base::fail(ErrorCode::no_device, "it is Polyglaze's own platform");
    }
    if (name == system_loader) {
        return library.find<PlatformLister>("clGetPlatformIDs");
    }
    const auto look_up = library.find<void* (*)(const char*)>("clGetExtensionFunctionAddress");
    if (look_up == nullptr) {
        return nullptr;
    }
    return reinterpret_cast<PlatformLister>(look_up("clIcdGetPlatformIDsKHR"));
}

std::vector<cl_platform_id> platforms_of(const std::string& library) {
    const PlatformLister lister = find_platform_lister(library);
    if (lister == nullptr) {
        base::fail(ErrorCode::no_device, "{} is not an OpenCL driver", library);
    }
    auto platforms =
        list_ids<cl_platform_id>("clGetPlatformIDs", CL_PLATFORM_NOT_FOUND_KHR, lister);
    if (platforms.empty()) {
        base::fail(ErrorCode::no_device, "it has no platform");
    }
    return platforms;
}

/// Gathers the devices of one vendor after another, and the reasons for those that it leaves out.
class DeviceCollector {
public:
    void add_vendor(const Vendor& vendor) {
        if (!vendor.error.empty()) {
            found_.unusable.push_back({api_name, vendor.name, vendor.error});
            return;
        }
        attempt(vendor.name, [&] {
            for (cl_platform_id platform : platforms_of(vendor.library)) {
                if (seen_.insert(platform).second) {
                    const std::string name = platform_text(platform, CL_PLATFORM_NAME);
                    attempt(name, [&] { add_platform(platform, name, vendor.name); });
                }
            }
        });
    }

    hal::Discovery take() { return std::move(found_); }

private:
    void add_platform(cl_platform_id platform, const std::string& name, const std::string& vendor) {
        if (name.starts_with("SOCL") || name == platform_name) {
            base::fail(ErrorCode::no_device, "it only forwards to other platforms");
        }
        const std::vector<cl_device_id> devices = devices_of(platform);
        if (devices.empty()) {
            base::fail(ErrorCode::no_device, "the platform has no device");
        }
        for (cl_device_id device : devices) {
            attempt(name, [&] {
                found_.adapters.push_back(
                    {describe(device), [device] { return open_device(device); }, vendor, device});
            });
        }
    }

    /// Runs one step. If it fails, only the vendor, platform or device called `name` is left out.
    void attempt(const std::string& name, const std::function<void()>& step) {
        try {
            step();
        } catch (const Error& error) {
            found_.unusable.push_back({api_name, name, error.what()});
        }
    }

    hal::Discovery found_;
    std::set<cl_platform_id> seen_;
};

}  // namespace

VendorSearch VendorSearch::from_environment() {
    VendorSearch search;
    search.vendors = os::environment("POLYGLAZE_OPENCL_VENDORS")
                         .value_or(os::environment("OCL_ICD_VENDORS").value_or(""));
    const std::string names = os::environment("POLYGLAZE_OPENCL_LIBRARIES").value_or("") + ':' +
                              os::environment("OCL_ICD_FILENAMES").value_or("");
    for (const std::string_view name : base::split(names, ':')) {
        if (!name.empty()) {
            search.extra_libraries.emplace_back(name);
        }
    }
    return search;
}

std::vector<Vendor> vendors_of(const VendorSearch& search) {
    std::vector<Vendor> vendors;
    for (const std::string& name : vendor_names(search)) {
        if (std::ranges::count(vendors, name, &Vendor::name) == 0) {
            vendors.push_back(resolve_vendor(name, search.may_use_loader));
        }
    }
    if (vendors.empty()) {
        vendors.push_back(
            {.name = folder_or_file_of(search), .error = "the folder holds no .icd file"});
    }
    return vendors;
}

std::map<std::string, std::string> environment_for_only(const std::string& vendor) {
    return {{"POLYGLAZE_OPENCL_VENDORS", vendor},
            {"POLYGLAZE_OPENCL_LIBRARIES", ""},
            {"OCL_ICD_FILENAMES", ""}};
}

hal::Discovery discover(std::span<const Vendor> vendors) {
    const os::SignalGuard guard;
    DeviceCollector collector;
    for (const Vendor& vendor : vendors) {
        collector.add_vendor(vendor);
    }
    return collector.take();
}

}  // namespace polyglaze::opencl

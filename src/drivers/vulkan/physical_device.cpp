#include "drivers/vulkan/physical_device.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "os/shared_library.hpp"

namespace polyglaze::vulkan {
namespace {

using Extensions = std::vector<VkExtensionProperties>;

bool has_extension(const Extensions& extensions, std::string_view name) {
    return std::ranges::any_of(extensions, [&](const VkExtensionProperties& extension) {
        return name == extension.extensionName;
    });
}

/// Takes the loader's part towards a vendor's library, unless the library is the loader.
PFN_vkGetInstanceProcAddr entry_point_of(const std::string& name) {
    const os::SharedLibrary library(name);
    auto* entry = library.find<PFN_vkGetInstanceProcAddr>("vk_icdGetInstanceProcAddr");
    if (entry == nullptr) {
        entry = library.find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
    }
    if (entry == nullptr) {
        base::fail(ErrorCode::no_device, "{} is not a Vulkan driver", name);
    }
    constexpr const char* negotiation = "vk_icdNegotiateLoaderICDInterfaceVersion";
    if (auto* const negotiate = library.find<VkResult (*)(std::uint32_t*)>(negotiation)) {
        std::uint32_t version = 5;  // The first in which a driver accepts any version of the API.
        check(negotiate(&version), negotiation);
    }
    return entry;
}

template <class Function>
Function global_function(PFN_vkGetInstanceProcAddr loader, const char* name) {
    const PFN_vkVoidFunction found = loader(nullptr, name);
    if (found == nullptr) {
        base::fail(ErrorCode::no_device, "it has no {}", name);
    }
    return reinterpret_cast<Function>(found);
}

Instance create_instance(const std::string& library) {
    const PFN_vkGetInstanceProcAddr loader = entry_point_of(library);
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "Polyglaze",
                                        .apiVersion = needed_version};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};

    // Without this, the system's loader hides drivers such as MoltenVK.
    const char* const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    constexpr const char* listing = "vkEnumerateInstanceExtensionProperties";
    const auto list = global_function<PFN_vkEnumerateInstanceExtensionProperties>(loader, listing);
    if (has_extension(enumerate<VkExtensionProperties>(listing, list, nullptr), portability)) {
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
        info.enabledExtensionCount = 1;
        info.ppEnabledExtensionNames = &portability;
    }
    VkInstance instance = nullptr;
    const auto create = global_function<PFN_vkCreateInstance>(loader, "vkCreateInstance");
    check(create(&info, nullptr, &instance), "vkCreateInstance");
    return {loader, instance};
}

/// Fills in one structure of properties.
template <class Properties>
void query(const PhysicalDevice& device, Properties& properties) {
    VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties};
    device.instance.api.GetPhysicalDeviceProperties2(device.handle, &head);
}

std::uint32_t compute_units_of(const PhysicalDevice& device, const Extensions& extensions) {
    if (has_extension(extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
        VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
        query(device, nvidia);
        return nvidia.shaderSMCount;
    }
    if (has_extension(extensions, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
        VkPhysicalDeviceShaderCoreProperties2AMD amd{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
        query(device, amd);
        return amd.activeComputeUnitCount;
    }
    return 0;
}

Features features_offered_by(const PhysicalDevice& device, const Extensions& extensions) {
    Features features;
    for (const VkExtensionProperties& extension : extensions) {
        features.add_extension(extension.extensionName);
    }
    FeatureChain chain(features);
    device.instance.api.GetPhysicalDeviceFeatures2(device.handle, &chain.head());
    features.add_chain(&chain.head());
    return features;
}

}  // namespace

Instance instance_on(const std::string& library) {
    static base::Immortal<std::mutex> mutex;
    static base::Immortal<std::map<std::string, Instance>> instances;
    const std::scoped_lock lock(*mutex);
    if (!instances->contains(library)) {
        instances->emplace(library, create_instance(library));
    }
    return instances->at(library);
}

PhysicalDevice::PhysicalDevice(const Instance& its_instance, VkPhysicalDevice its_handle)
    : instance(its_instance), handle(its_handle) {
    const InstanceApi& vk = instance.api;
    vk.GetPhysicalDeviceProperties(handle, &properties);
    if (properties.apiVersion < needed_version) {
        base::fail(ErrorCode::no_device, "{} has Vulkan {}.{}, and 1.2 is needed",
                   properties.deviceName, VK_API_VERSION_MAJOR(properties.apiVersion),
                   VK_API_VERSION_MINOR(properties.apiVersion));
    }
    const Extensions extensions =
        enumerate<VkExtensionProperties>("vkEnumerateDeviceExtensionProperties",
                                         vk.EnumerateDeviceExtensionProperties, handle, nullptr);
    offered = features_offered_by(*this, extensions);
    compute_units = compute_units_of(*this, extensions);
    query(*this, vulkan11);
    query(*this, vulkan12);
    if (offered.push_descriptors) {
        query(*this, push_descriptors);
    }
    if (offered.subgroup_size_extension) {
        query(*this, subgroup_sizes);
    }
    vk.GetPhysicalDeviceMemoryProperties(handle, &memory);

    std::uint32_t families = 0;
    vk.GetPhysicalDeviceQueueFamilyProperties(handle, &families, nullptr);
    queue_families.resize(families);
    vk.GetPhysicalDeviceQueueFamilyProperties(handle, &families, queue_families.data());
}

PhysicalDevice lent_physical_device(PFN_vkGetInstanceProcAddr loader, VkInstance instance,
                                    VkPhysicalDevice handle) {
    if (loader == nullptr || instance == nullptr || handle == nullptr) {
        base::fail(ErrorCode::invalid_argument,
                   "vkGetInstanceProcAddr, the VkInstance or the VkPhysicalDevice is null");
    }
    return {Instance(loader, instance), handle};
}

}  // namespace polyglaze::vulkan

#include "drivers/vulkan/features.hpp"

#include <array>
#include <cstddef>
#include <cstring>
#include <span>

namespace polyglaze::vulkan {
namespace {

struct Extension {
    bool Features::*member;
    const char* name;
};

constexpr auto known_extensions = std::to_array<Extension>({
    {&Features::push_descriptors, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME},
    {&Features::memory_files, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME},
    {&Features::dma_bufs, VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME},
    {&Features::semaphore_files, VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME},
    {&Features::float_atomics_extension, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME},
    {&Features::subgroup_size_extension, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME},
    {&Features::portability_subset, VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME},
});

/// Where a structure holds a feature.
struct FeatureField {
    bool Features::*member;
    VkStructureType structure;
    std::size_t offset;
};

// clang-format off
#define POLYGLAZE_FIELD(member, TYPE, Structure, field)                    \
    {&Features::member, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE,          \
     offsetof(VkPhysicalDevice##Structure, field)}
#define POLYGLAZE_IN_1_0(member, field) POLYGLAZE_FIELD(member, FEATURES_2, Features2, features.field)
#define POLYGLAZE_IN_FLOAT_ATOMICS(member, field) \
    POLYGLAZE_FIELD(member, SHADER_ATOMIC_FLOAT_FEATURES_EXT, ShaderAtomicFloatFeaturesEXT, field)

// A feature that a later version took over is in that version's structure, and in one of its own.
#define POLYGLAZE_PROMOTED(minor, member, TYPE, Structure, field)                             \
    POLYGLAZE_FIELD(member, VULKAN_1_##minor##_FEATURES, Vulkan1##minor##Features, field),    \
    POLYGLAZE_FIELD(member, TYPE##_FEATURES, Structure##Features, field)

constexpr auto feature_fields = std::to_array<FeatureField>({
    POLYGLAZE_IN_1_0(image_writes_without_format, shaderStorageImageWriteWithoutFormat),
    POLYGLAZE_IN_1_0(int16, shaderInt16),
    POLYGLAZE_IN_1_0(int64, shaderInt64),
    POLYGLAZE_IN_1_0(doubles, shaderFloat64),
    POLYGLAZE_PROMOTED(1, storage16, 16BIT_STORAGE, 16BitStorage, storageBuffer16BitAccess),
    POLYGLAZE_PROMOTED(2, storage8, 8BIT_STORAGE, 8BitStorage, storageBuffer8BitAccess),
    POLYGLAZE_PROMOTED(2, timeline_semaphores, TIMELINE_SEMAPHORE, TimelineSemaphore,
                       timelineSemaphore),
    POLYGLAZE_PROMOTED(2, host_query_reset, HOST_QUERY_RESET, HostQueryReset, hostQueryReset),
    POLYGLAZE_PROMOTED(2, int8, SHADER_FLOAT16_INT8, ShaderFloat16Int8, shaderInt8),
    POLYGLAZE_PROMOTED(2, halves, SHADER_FLOAT16_INT8, ShaderFloat16Int8, shaderFloat16),
    POLYGLAZE_PROMOTED(2, buffer_int64_atomics, SHADER_ATOMIC_INT64, ShaderAtomicInt64,
                       shaderBufferInt64Atomics),
    POLYGLAZE_PROMOTED(2, shared_int64_atomics, SHADER_ATOMIC_INT64, ShaderAtomicInt64,
                       shaderSharedInt64Atomics),
    POLYGLAZE_PROMOTED(2, subgroup_extended_types, SHADER_SUBGROUP_EXTENDED_TYPES,
                       ShaderSubgroupExtendedTypes, shaderSubgroupExtendedTypes),
    POLYGLAZE_PROMOTED(3, subgroup_size_control, SUBGROUP_SIZE_CONTROL, SubgroupSizeControl,
                       subgroupSizeControl),
    POLYGLAZE_FIELD(portable_swizzles, PORTABILITY_SUBSET_FEATURES_KHR,
                    PortabilitySubsetFeaturesKHR, imageViewFormatSwizzle),
    POLYGLAZE_IN_FLOAT_ATOMICS(buffer_float_atomics, shaderBufferFloat32Atomics),
    POLYGLAZE_IN_FLOAT_ATOMICS(shared_float_atomics, shaderSharedFloat32Atomics),
    POLYGLAZE_IN_FLOAT_ATOMICS(buffer_float_atomic_add, shaderBufferFloat32AtomicAdd),
    POLYGLAZE_IN_FLOAT_ATOMICS(shared_float_atomic_add, shaderSharedFloat32AtomicAdd),
});
// clang-format on

/// Calls `visit` with the member of `Features` and the address of each feature in a chain.
template <class Byte, class Visit>
void for_each_field(Byte* chain, const Visit& visit) {
    VkBaseOutStructure header{};
    for (Byte* link = chain; link != nullptr; link = reinterpret_cast<Byte*>(header.pNext)) {
        std::memcpy(&header, link, sizeof header);
        for (const FeatureField& field : feature_fields) {
            if (field.structure == header.sType) {
                visit(field.member, link + field.offset);
            }
        }
    }
}

}  // namespace

Features Features::enabled_by(const VkDeviceCreateInfo& info) {
    Features features;
    for (const char* name : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
        features.add_extension(name);
    }
    features.add_chain(info.pNext);
    if (info.pEnabledFeatures != nullptr) {
        const VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, nullptr,
                                             *info.pEnabledFeatures};
        features.add_chain(&core);
    }
    return features;
}

void Features::add_extension(std::string_view name) {
    for (const Extension& extension : known_extensions) {
        this->*extension.member |= name == extension.name;
    }
}

void Features::add_chain(const void* chain) {
    for_each_field(static_cast<const std::byte*>(chain), [&](auto member, const std::byte* field) {
        this->*member |= *reinterpret_cast<const VkBool32*>(field) != VK_FALSE;
    });
}

std::vector<const char*> Features::extensions() const {
    std::vector<const char*> names;
    for (const Extension& extension : known_extensions) {
        if (this->*extension.member) {
            names.push_back(extension.name);
        }
    }
    return names;
}

FeatureChain::FeatureChain(const Features& features) {
    if (features.portability_subset) {
        add_to_chain(core_, portability_);
    }
    if (features.subgroup_size_extension) {
        add_to_chain(core_, subgroup_sizes_);
    }
    if (features.float_atomics_extension) {
        add_to_chain(core_, float_atomics_);
    }
    add_to_chain(core_, vulkan12_);
    add_to_chain(core_, vulkan11_);
    for_each_field(reinterpret_cast<std::byte*>(&core_), [&](auto member, std::byte* field) {
        *reinterpret_cast<VkBool32*>(field) = features.*member ? VK_TRUE : VK_FALSE;
    });
}

}  // namespace polyglaze::vulkan

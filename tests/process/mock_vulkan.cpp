// A Vulkan driver in front of lavapipe. The environment says how it differs from that:
//
//   MOCK_VULKAN_MINIMAL=1  offers no extension, and no optional type or atomic operation
//   MOCK_VULKAN_FAULTS=1   fails as `MockFaults` says, and reports the devices that are `opened`
//                          and `closed`, and the objects that have `leaked` by then
//
// It also takes the variables of mock_misbehavior.hpp.

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdio>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/immortal.hpp"
#include "drivers/vulkan/api.hpp"
#include "mock_faults.hpp"
#include "mock_misbehavior.hpp"
#include "os/environment.hpp"

namespace polyglaze::test::mock {
namespace {

using Call = MockFaults::Call;
using Manner = MockFaults::Manner;
using Replacements = std::map<std::string_view, PFN_vkVoidFunction>;

/// Lavapipe has the same functions for all its instances and devices.
struct Lavapipe {
    POLYGLAZE_VULKAN_INSTANCE_FUNCTIONS(POLYGLAZE_VULKAN_DECLARE)
    POLYGLAZE_VULKAN_DEVICE_FUNCTIONS(POLYGLAZE_VULKAN_DECLARE)
    PFN_vkDeviceWaitIdle wait_until_idle = nullptr;
};

Lavapipe lavapipe;
MockFaults faults;

template <class Function>
Function exported(const char* name) {
    static void* const library = dlopen("libvulkan_lvp.so", RTLD_LAZY | RTLD_LOCAL);
    return reinterpret_cast<Function>(dlsym(library, name));
}

PFN_vkVoidFunction real_function(VkInstance instance, const char* name) {
    return exported<PFN_vkGetInstanceProcAddr>("vk_icdGetInstanceProcAddr")(instance, name);
}

void find_functions(VkInstance instance) {
#define FIND(name) \
    lavapipe.name = reinterpret_cast<PFN_vk##name>(real_function(instance, "vk" #name));
    POLYGLAZE_VULKAN_INSTANCE_FUNCTIONS(FIND)
    POLYGLAZE_VULKAN_DEVICE_FUNCTIONS(FIND)
#undef FIND
    lavapipe.wait_until_idle =
        reinterpret_cast<PFN_vkDeviceWaitIdle>(real_function(instance, "vkDeviceWaitIdle"));
}

[[gnu::constructor]] void on_load() {
    note_loading();
}

// Faults.

struct DeviceState {
    std::optional<Manner> loss;
    int objects = 0;
};

struct Devices {
    std::mutex mutex;
    std::map<VkDevice, DeviceState> states;
    std::map<const void*, VkDevice> owners;  // Of each device, queue and command buffer.

    DeviceState& state_of(const void* handle) { return states.at(owners.at(handle)); }
};

// The library still closes devices while the process exits.
base::Immortal<Devices> devices;

void report_count(std::string_view event, int count) {
    fmt::print("{} {}\n", event, count);
    static_cast<void>(std::fflush(stdout));
}

VkResult refusal_of(Call call) {
    switch (call) {
        case Call::allocation: return VK_ERROR_OUT_OF_DEVICE_MEMORY;
        case Call::build: return VK_ERROR_UNKNOWN;
        default: return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
}

/// Returns the error that this call must give, or success if it is to go on. The caller holds the
/// lock.
VkResult fault_in(const void* handle, Call call) {
    DeviceState& state = devices->state_of(handle);
    if (!state.loss && faults.strikes(call)) {
        if (faults.manner == Manner::refusal) {
            return refusal_of(call);
        }
        state.loss = faults.manner;
        lavapipe.wait_until_idle(devices->owners.at(handle));  // A lost device runs nothing.
    }
    return state.loss == Manner::loss ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

template <auto function, Call call, class Handle, class... Args>
VkResult may_fail(Handle handle, Args... args) {
    std::unique_lock lock(devices->mutex);
    const VkResult fault = fault_in(handle, call);
    lock.unlock();
    return fault != VK_SUCCESS ? fault : (lavapipe.*function)(handle, args...);
}

template <auto function, Call call, class... Args>
VkResult create_object(VkDevice device, Args... args) {
    const VkResult result = may_fail<function, call>(device, args...);
    const std::scoped_lock lock(devices->mutex);
    devices->state_of(device).objects += result == VK_SUCCESS ? 1 : 0;
    return result;
}

template <auto function, class Object>
void destroy_object(VkDevice device, Object object, const VkAllocationCallbacks* callbacks) {
    (lavapipe.*function)(device, object, callbacks);
    const std::scoped_lock lock(devices->mutex);
    devices->state_of(device).objects -= object != VK_NULL_HANDLE ? 1 : 0;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* callbacks, VkDevice* device) {
    if (faults.strikes(Call::allocation)) {
        return faults.manner == Manner::refusal ? refusal_of(Call::allocation)
                                                : VK_ERROR_DEVICE_LOST;
    }
    const VkResult result = lavapipe.CreateDevice(physical, info, callbacks, device);
    const std::scoped_lock lock(devices->mutex);
    devices->states[*device] = {};
    devices->owners[*device] = *device;
    report_count("opened", 1);
    return result;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* callbacks) {
    const std::scoped_lock lock(devices->mutex);
    if (const int objects = devices->state_of(device).objects; objects != 0) {
        report_count("leaked", objects);
    }
    report_count("closed", 1);
    devices->states.erase(device);
    lavapipe.DestroyDevice(device, callbacks);
}

void get_queue(VkDevice device, std::uint32_t family, std::uint32_t index, VkQueue* queue) {
    lavapipe.GetDeviceQueue(device, family, index, queue);
    const std::scoped_lock lock(devices->mutex);
    devices->owners[*queue] = device;
}

VkResult allocate_commands(VkDevice device, const VkCommandBufferAllocateInfo* info,
                           VkCommandBuffer* buffers) {
    const VkResult result =
        may_fail<&Lavapipe::AllocateCommandBuffers, Call::launch>(device, info, buffers);
    const std::scoped_lock lock(devices->mutex);
    for (std::uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; ++i) {
        devices->owners[buffers[i]] = device;
    }
    return result;
}

// After a silent loss all work is dropped, and each semaphore has its highest value.

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
    const std::scoped_lock lock(devices->mutex);
    const VkResult fault = fault_in(queue, Call::launch);
    const bool is_dropped = fault != VK_SUCCESS || devices->state_of(queue).loss;
    return is_dropped ? fault : lavapipe.QueueSubmit(queue, count, batches, fence);
}

VkResult wait_for_semaphores(VkDevice device, const VkSemaphoreWaitInfo* info,
                             std::uint64_t timeout) {
    std::unique_lock lock(devices->mutex);
    const VkResult fault = fault_in(device, Call::wait);
    const bool is_over = fault != VK_SUCCESS || devices->state_of(device).loss;
    lock.unlock();
    return is_over ? fault : lavapipe.WaitSemaphores(device, info, timeout);
}

VkResult read_semaphore(VkDevice device, VkSemaphore semaphore, std::uint64_t* value) {
    const std::scoped_lock lock(devices->mutex);
    const VkResult fault = fault_in(device, Call::wait);
    if (fault != VK_SUCCESS || devices->state_of(device).loss) {
        *value = std::numeric_limits<std::uint64_t>::max();
        return fault;
    }
    return lavapipe.GetSemaphoreCounterValue(device, semaphore, value);
}

// clang-format off
#define REPLACE(name, ...) \
    {"vk" #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vk##name>(__VA_ARGS__))}
#define MAY_FAIL(name, call) REPLACE(name, may_fail<&Lavapipe::name, Call::call>)
#define COUNTED(create, destroy, call)                                   \
    REPLACE(create, create_object<&Lavapipe::create, Call::call>),       \
    REPLACE(destroy, destroy_object<&Lavapipe::destroy>)
#define OBJECT(Type, call) COUNTED(Create##Type, Destroy##Type, call)

Replacements faulty_functions() {
    return {
        REPLACE(CreateDevice, create_device),
        REPLACE(DestroyDevice, destroy_device),
        REPLACE(GetDeviceQueue, get_queue),

        COUNTED(AllocateMemory, FreeMemory, allocation),
        OBJECT(Buffer, allocation),
        OBJECT(CommandPool, allocation),
        OBJECT(Image, allocation),
        OBJECT(ImageView, allocation),
        OBJECT(Semaphore, allocation),
        MAY_FAIL(BindBufferMemory, allocation),
        MAY_FAIL(BindImageMemory, allocation),
        MAY_FAIL(MapMemory, allocation),

        COUNTED(CreateComputePipelines, DestroyPipeline, build),
        OBJECT(DescriptorSetLayout, build),
        OBJECT(PipelineCache, build),
        OBJECT(PipelineLayout, build),
        OBJECT(ShaderModule, build),
        MAY_FAIL(GetPipelineCacheData, build),

        OBJECT(DescriptorPool, launch),
        OBJECT(QueryPool, launch),
        REPLACE(AllocateCommandBuffers, allocate_commands),
        MAY_FAIL(AllocateDescriptorSets, launch),
        MAY_FAIL(BeginCommandBuffer, launch),
        MAY_FAIL(EndCommandBuffer, launch),
        REPLACE(QueueSubmit, submit),

        MAY_FAIL(GetQueryPoolResults, wait),
        REPLACE(GetSemaphoreCounterValue, read_semaphore),
        REPLACE(WaitSemaphores, wait_for_semaphores),
    };
}
// clang-format on

// A minimal device.

VkResult list_no_extensions(VkPhysicalDevice /*physical*/, const char* /*layer*/,
                            std::uint32_t* count, VkExtensionProperties* /*extensions*/) {
    *count = 0;
    return VK_SUCCESS;
}

void get_minimal_features(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* all) {
    lavapipe.GetPhysicalDeviceFeatures2(physical, all);
    all->features.shaderInt16 = all->features.shaderInt64 = all->features.shaderFloat64 = VK_FALSE;
    for (auto* link = static_cast<VkBaseOutStructure*>(all->pNext); link != nullptr;
         link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES) {
            *reinterpret_cast<VkPhysicalDeviceVulkan11Features*>(link) = {link->sType, link->pNext};
        } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) {
            *reinterpret_cast<VkPhysicalDeviceVulkan12Features*>(link) = {
                .sType = link->sType, .pNext = link->pNext, .timelineSemaphore = VK_TRUE};
        }
    }
}

// Finding functions.

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                         VkInstance* instance) {
    const auto create =
        reinterpret_cast<PFN_vkCreateInstance>(real_function(nullptr, "vkCreateInstance"));
    const VkResult result = create(info, callbacks, instance);
    if (result == VK_SUCCESS) {
        find_functions(*instance);
    }
    return result;
}

VkResult list_devices(VkInstance instance, std::uint32_t* count, VkPhysicalDevice* found) {
    misbehave_in("list");
    return lavapipe.EnumeratePhysicalDevices(instance, count, found);
}

VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo* info,
                       const VkAllocationCallbacks* callbacks, VkShaderModule* module) {
    misbehave_in("build");
    return lavapipe.CreateShaderModule(device, info, callbacks, module);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name);

Replacements chosen_replacements() {
    Replacements all = os::environment("MOCK_VULKAN_FAULTS") ? faulty_functions() : Replacements();
    all.insert(
        {REPLACE(CreateInstance, create_instance), REPLACE(EnumeratePhysicalDevices, list_devices),
         REPLACE(CreateShaderModule, create_module), REPLACE(GetDeviceProcAddr, device_function)});
    if (os::environment("MOCK_VULKAN_MINIMAL")) {
        all.insert({REPLACE(EnumerateDeviceExtensionProperties, list_no_extensions),
                    REPLACE(GetPhysicalDeviceFeatures2, get_minimal_features)});
    }
    return all;
}

PFN_vkVoidFunction replacement_or(PFN_vkVoidFunction real, const char* name) {
    static base::Immortal<Replacements> all(chosen_replacements());
    const auto found = all->find(name);
    return real != nullptr && found != all->end() ? found->second : real;
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
    return replacement_or(lavapipe.GetDeviceProcAddr(device, name), name);
}

}  // namespace
}  // namespace polyglaze::test::mock

// NOLINTBEGIN(readability-identifier-naming): the loader's interface has these names.

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(
    VkInstance instance, const char* name) {
    using namespace polyglaze::test::mock;
    return replacement_or(real_function(instance, name), name);
}

extern "C" [[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(
    std::uint32_t* version) {
    return polyglaze::test::mock::exported<VkResult (*)(std::uint32_t*)>(
        "vk_icdNegotiateLoaderICDInterfaceVersion")(version);
}

// NOLINTEND(readability-identifier-naming)

polyglaze::test::MockFaults* mock_faults() {
    return &polyglaze::test::mock::faults;
}

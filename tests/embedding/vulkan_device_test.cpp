// Adopting and releasing a Vulkan device, the handles of our own, and memory that two devices
// share.

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "vulkan_application.hpp"

namespace polyglaze::test {
namespace {

namespace pg = polyglaze;

using VulkanDevices = VulkanCase;

std::ptrdiff_t open_descriptors() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

TEST_F(VulkanDevices, OnlyWhatTheApplicationEnabledIsUsed) {
    const DeviceLimits& offered = own_vulkan_device().info().limits;
    EXPECT_EQ(device.info().limits.doubles, offered.doubles);
    EXPECT_EQ(device.info().limits.subgroup_size, offered.subgroup_size);

    VulkanApplication modest(VulkanApplication::Features::few);
    const Device weaker = modest.adopt();
    EXPECT_FALSE(weaker.info().limits.doubles);
    const VulkanImage image =
        modest.make_image(noise, VK_FORMAT_R8G8B8A8_UNORM, sampled | storage, general);
    const Surface surface(weaker, vulkan_image(image));
    RenderReport report;
    surface.image().apply("blur", {{"sigma", 1}}).render(surface, {.report = &report});
    EXPECT_TRUE(matches(modest.read(image, rgba8), reference::blur(reference::decode(noise), 1)));
    EXPECT_TRUE(raises([&] { VulkanSharedMemory(weaker, 16); }, {ErrorCode::unsupported},
                       {"VK_KHR_external_memory_fd"}));
}

TEST_F(VulkanDevices, AFeatureOrAHandleThatIsMissingIsNamed) {
    VulkanApplication bare(VulkanApplication::Features::least);
    const Surface surface(bare.adopt(), vulkan_image(bare.make_image(
                                            noise, VK_FORMAT_R8G8B8A8_UNORM, storage, general)));
    EXPECT_TRUE(raises([&] { noise.image().render(surface); }, {ErrorCode::unsupported},
                       {"shaderStorageImageWriteWithoutFormat"}));

    const auto refuses = [&](const std::function<void(VulkanHandles&, VkDeviceCreateInfo&)>& spoil,
                             const std::string& words) {
        VulkanHandles handles = app.handles();
        VkDeviceCreateInfo create_info = app.create_info();
        spoil(handles, create_info);
        return raises([&] { adopt_vulkan_device(handles, create_info); },
                      {ErrorCode::invalid_argument}, {words});
    };
    EXPECT_TRUE(refuses([](auto&, auto& info) { info.pNext = nullptr; }, "timelineSemaphore"));
    EXPECT_TRUE(refuses([](auto& handles, auto&) { handles.instance = nullptr; }, "VkInstance"));
    EXPECT_TRUE(refuses([](auto& handles, auto&) { handles.queue = nullptr; }, "VkQueue"));
    EXPECT_TRUE(refuses([](auto& handles, auto&) { handles.queue_family = 99; }, "family 99"));
    EXPECT_TRUE(refuses([](auto& handles, auto&) { handles.unlock_queue = {}; }, "unlocks"));
    EXPECT_TRUE(raises([] { vulkan_handles(Device::find("native")); },
                       {ErrorCode::invalid_argument}, {"not a Vulkan device"}));
}

TEST_F(VulkanDevices, AfterTheReleaseOurHandlesMayOutliveTheVkDevice) {
    std::optional<VulkanApplication> brief(std::in_place);
    const VulkanHandles handles = brief->handles();
    const VkDeviceCreateInfo& create_info = brief->create_info();
    const pg::Device adopted = pg::adopt_vulkan_device(handles, create_info);
    const Surface surface(adopted, vulkan_image(brief->make_image(noise, VK_FORMAT_R8G8B8A8_UNORM,
                                                                  sampled | storage, general)));
    Pipeline pipeline(noise.image().apply("blur", {{"sigma", 1}}), {.devices = {adopted}});
    Bitmap seen = blank;
    pipeline.run(seen.view());
    const Image kept = darkened(surface.image()).render_to_device(rgba8);
    kept.render(surface);

    adopted.release();
    brief.reset();
    EXPECT_TRUE(matches(seen, reference::blur(reference::decode(noise), 1)));
    EXPECT_TRUE(raises([&] { kept.native_view(); }, {ErrorCode::device_lost}, {"released"}));
}

TEST_F(VulkanDevices, TheApplicationOrdersWorkOnOurOwnDevice) {
    const Device own = own_vulkan_device();
    const VulkanHandles ours = vulkan_handles(own);
    const auto find = [&](const char* name) {
        return ours.get_instance_proc_addr(ours.instance, name);
    };
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    VkSemaphore timeline = VK_NULL_HANDLE;
    ASSERT_EQ(reinterpret_cast<PFN_vkCreateSemaphore>(find("vkCreateSemaphore"))(
                  ours.device, &info, nullptr, &timeline),
              VK_SUCCESS);

    const Image result = darkened(noise.image()).render_to_device(rgba8, {.devices = {own}});
    vulkan_signal(own, timeline, 7);
    ours.lock_queue();
    reinterpret_cast<PFN_vkQueueWaitIdle>(find("vkQueueWaitIdle"))(ours.queue);
    ours.unlock_queue();
    std::uint64_t value = 0;
    reinterpret_cast<PFN_vkGetSemaphoreCounterValue>(find("vkGetSemaphoreCounterValue"))(
        ours.device, timeline, &value);
    EXPECT_EQ(value, 7);
    reinterpret_cast<PFN_vkDestroySemaphore>(find("vkDestroySemaphore"))(ours.device, timeline,
                                                                         nullptr);

    Bitmap seen = blank;
    Surface(own, result.native_view()).image().render(seen.view());
    EXPECT_TRUE(matches(seen, darkened(noise)));
}

TEST_F(VulkanDevices, MemoryGoesOutAndInThroughAFileDescriptor) {
    const Device other_device = own_vulkan_device();
    const auto [width, height] = size;
    const std::uint64_t bytes = rows_of(noise).size();

    const pg::VulkanSharedMemory memory(device, bytes);
    const pg::VulkanMemoryFile file = memory.export_file();
    const pg::VulkanSharedMemory imported(other_device, file);
    close(file.descriptor);
    const pg::Surface shared(other_device, imported.view(width, height));

    darkened(noise.image()).render(shared);
    Bitmap seen = blank;
    Surface(device, memory.view(width, height)).image().render(seen.view());
    EXPECT_TRUE(matches(seen, darkened(noise)));

    Buffer::wrap(device, memory.array(bytes, 1)).write(rows_of(noise));
    app.wait_until_idle();
    shared.image().render(seen.view());
    EXPECT_TRUE(same_bytes(seen, noise));
    EXPECT_TRUE(raises([&] { Surface(device, memory.view(width, 999)); },
                       {ErrorCode::invalid_argument}, {"the memory has"}));
    EXPECT_TRUE(raises([&] { std::ignore = imported.export_file(); }, {ErrorCode::invalid_argument},
                       {"imported"}));
}

TEST_F(VulkanDevices, ASurfaceKeepsSharedMemoryAliveAndNoDescriptorLeaks) {
    const auto round_trip = [&] {
        const VulkanMemoryFile file =
            VulkanSharedMemory(device, rows_of(noise).size()).export_file();
        std::optional<VulkanSharedMemory> memory(std::in_place, device, file);
        const Surface surface(device, memory->view(size.width, size.height));
        memory.reset();
        close(file.descriptor);
        Bitmap seen = blank;
        noise.image().render(surface);
        surface.image().render(seen.view());
        EXPECT_TRUE(same_bytes(seen, noise));
        EXPECT_TRUE(raises(
            [&] {
                VulkanSharedMemory(device, VulkanMemoryFile{9999, file.kind, file.bytes});
            },
            {ErrorCode::invalid_argument}, {"descriptor 9999"}));
    };
    round_trip();
    const std::ptrdiff_t before = open_descriptors();
    round_trip();
    EXPECT_EQ(open_descriptors(), before);
}

}  // namespace
}  // namespace polyglaze::test

// Embedding in Vulkan through the C API.

#include <unistd.h>

#include <algorithm>

#include "embedding/vulkan_application.hpp"
#include "support.hpp"
#include "vulkan_frame.h"

namespace polyglaze::test {
namespace {

class CVulkan : public testing::Test {
protected:
    static constexpr Size size{19, 7};

    CVulkan() {
        const pgz_vulkan_handles handles{
            .struct_size = sizeof handles,
            .get_instance_proc_addr = vkGetInstanceProcAddr,
            .instance = app.instance,
            .physical_device = app.physical_device,
            .device = app.device,
            .queue = app.queue,
            .queue_family = app.queue_family,
            .lock_queue = [](void* mutex) { static_cast<std::mutex*>(mutex)->lock(); },
            .unlock_queue = [](void* mutex) { static_cast<std::mutex*>(mutex)->unlock(); },
            .user = &app.queue_mutex};
        EXPECT_OK(pgz_adopt_vulkan_device(&handles, &app.create_info(), device.place()));
    }

    void TearDown() override { EXPECT_OK(pgz_device_free_resources(device)); }

    CSurface surface_of(const pgz_native_view& view) const {
        CSurface surface;
        EXPECT_OK(pgz_surface_new(device, &view, surface.place()));
        return surface;
    }

    VulkanApplication app;
    CDevice device;
    Bitmap noise = Bitmap::noise(size, rgba8);
    CImage frame = c_apply(c_image(noise), "exposure", {pgz_arg_number("stops", -1)});
    Picture expected = reference::exposure(reference::decode(noise), -1);
};

TEST_F(CVulkan, TellsTheRequirementsAndTheHandles) {
    Owned<pgz_vulkan_requirements, pgz_vulkan_requirements_unref> wanted;
    EXPECT_OK(pgz_vulkan_requirements_new(vkGetInstanceProcAddr, app.instance, app.physical_device,
                                          wanted.place()));
    VkPhysicalDeviceFeatures2* features = nullptr;
    const char* const* extensions = nullptr;
    uint32_t count = 0;
    ASSERT_EQ(pgz_vulkan_requirements_get(wanted, &features, &extensions, &count), PGZ_OK);
    EXPECT_EQ(features->features.shaderStorageImageWriteWithoutFormat, VK_TRUE);
    EXPECT_EQ(features->features.robustBufferAccess, VK_FALSE);
    EXPECT_EQ(count, app.create_info().enabledExtensionCount);

    pgz_vulkan_handles handles{.struct_size = sizeof handles};
    ASSERT_EQ(pgz_device_get_vulkan_handles(device, &handles), PGZ_OK);
    EXPECT_EQ(handles.device, app.device);
    handles.lock_queue(handles.user);
    handles.unlock_queue(handles.user);

    CDevice none;
    EXPECT_TRUE(fails(pgz_adopt_vulkan_device(&handles, nullptr, none.place()),
                      PGZ_ERROR_INVALID_ARGUMENT, "create_info"));
}

TEST_F(CVulkan, RendersAFrameBetweenSemaphores) {
    const VulkanImage image =
        app.make_image(Bitmap(size, bgra8), VK_FORMAT_B8G8R8A8_SRGB, 0, VK_IMAGE_LAYOUT_GENERAL);
    VkSemaphore acquired = app.make_semaphore({});
    VkSemaphore rendered = app.make_semaphore({});
    app.submit(nullptr, VK_NULL_HANDLE, acquired);
    EXPECT_OK(
        render_frame(device, frame, image.handle, size.width, size.height, acquired, rendered));
    app.submit(nullptr, rendered);
    EXPECT_TRUE(matches(app.read(image, bgra8), expected));
}

TEST_F(CVulkan, RecordsIntoACommandBuffer) {
    VulkanImage image = app.make_image(noise, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_STORAGE_BIT,
                                       VK_IMAGE_LAYOUT_GENERAL);
    const CSurface surface = surface_of(pgz_vulkan_image(
        image.handle, size.width, size.height, image.format, image.usage, image.layout, 0));
    image.final_layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    EXPECT_OK(pgz_surface_set_vulkan_layouts(surface, image.layout, image.final_layout));

    VkCommandBuffer commands = app.begin_commands();
    Owned<pgz_vulkan_recording, pgz_vulkan_recording_unref> recording;
    EXPECT_OK(pgz_vulkan_recording_new(device, commands, recording.place()));
    EXPECT_OK(pgz_image_render_to_surface(frame, surface, nullptr));
    EXPECT_OK(pgz_vulkan_recording_end(recording));
    app.submit(commands);
    EXPECT_OK(pgz_vulkan_recording_submitted(recording));
    EXPECT_TRUE(matches(app.read(image, rgba8), expected));
}

TEST_F(CVulkan, SharesMemoryThroughAFileDescriptor) {
    using CMemory = Owned<pgz_vulkan_memory, pgz_vulkan_memory_unref>;
    const auto surface_on = [&](const CMemory& memory) {
        VkBuffer buffer = VK_NULL_HANDLE;
        uint32_t usage = 0;
        EXPECT_OK(pgz_vulkan_memory_get_buffer(memory, &buffer, &usage));
        return surface_of(pgz_vulkan_buffer(buffer, usage, size.width, size.height, PGZ_RGBA8));
    };
    CMemory exported;
    CMemory imported;
    pgz_vulkan_file file{.struct_size = sizeof file};
    EXPECT_OK(pgz_vulkan_memory_new(device, rows_of(noise).size(), PGZ_VULKAN_FILE_OPAQUE,
                                    exported.place()));
    ASSERT_EQ(pgz_vulkan_memory_export(exported, &file), PGZ_OK);
    EXPECT_OK(pgz_vulkan_memory_import(device, &file, imported.place()));
    close(file.descriptor);

    EXPECT_OK(pgz_image_render_to_surface(frame, surface_on(exported), nullptr));
    CImage shared;
    EXPECT_OK(pgz_image_from_surface(surface_on(imported), shared.place()));
    Bitmap seen(size, rgba8);
    const pgz_view view = c_view(seen);
    EXPECT_OK(pgz_image_render(shared, &view, nullptr));
    EXPECT_TRUE(matches(seen, expected));
}

TEST_F(CVulkan, CopiesBetweenSurfacesAndTextures) {
    const auto wrapped = [&](const VulkanApplication::Buffer& buffer) {
        return surface_of(pgz_vulkan_buffer(buffer.handle, VulkanApplication::buffer_usage,
                                            size.width, size.height, PGZ_RGBA8));
    };
    const VulkanApplication::Buffer output = app.make_buffer(rows_of(Bitmap(size, rgba8)));
    Owned<pgz_texture, pgz_texture_unref> texture;
    EXPECT_OK(pgz_texture_new(size.width, size.height, PGZ_TEXEL_F32, 4, texture.place()));
    EXPECT_OK(pgz_surface_copy_to_texture(wrapped(app.make_buffer(rows_of(noise))), texture));
    EXPECT_OK(pgz_surface_copy_from_texture(wrapped(output), texture));
    app.wait_until_idle();
    EXPECT_TRUE(std::ranges::equal(output.bytes, rows_of(noise)));
}

}  // namespace
}  // namespace polyglaze::test

// What is particular to the Vulkan driver: staging, shared submits, queues for transfers, and
// memory that shares blocks.

#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "common/raises.hpp"
#include "driver_case.hpp"
#include "drivers/vulkan/device.hpp"
#include "drivers/vulkan/embedding.hpp"
#include "os/posix/descriptor.hpp"

namespace polyglaze::test {
namespace {

/// Stands between the driver and Vulkan, and counts calls. A device that has one queue gets a
/// second family with two more, all of which lead to the real one.
struct VulkanSpy {
    static inline PFN_vkCreateDevice real_create_device;
    static inline PFN_vkGetDeviceProcAddr real_loader;
    static inline bool adds_queues;
    static inline std::atomic<bool> has_waited_since_idle;
    static inline std::atomic<int> submits;
    static inline std::atomic<int> barriers;
    static inline std::atomic<int> allocations;
    static inline std::atomic<int> buffers;
    static inline std::optional<vulkan::DeviceApi> real;

    static vulkan::PhysicalDevice on(vulkan::PhysicalDevice device) {
        real_create_device = std::exchange(device.instance.api.CreateDevice, create_device);
        real_loader = std::exchange(device.instance.api.GetDeviceProcAddr, load);
        adds_queues = device.queue_families.size() == 1;
        if (adds_queues) {
            device.queue_families.push_back({VK_QUEUE_TRANSFER_BIT, 2, 64});
        }
        return device;
    }

    static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* given,
                                  const VkAllocationCallbacks* callbacks, VkDevice* device) {
        VkDeviceCreateInfo info = *given;
        info.queueCreateInfoCount = adds_queues ? 1 : info.queueCreateInfoCount;
        const VkResult result = real_create_device(physical, &info, callbacks, device);
        real.emplace(real_loader, *device);
        return result;
    }

    static void get_queue(VkDevice device, std::uint32_t /*family*/, std::uint32_t /*index*/,
                          VkQueue* queue) {
        real->GetDeviceQueue(device, 0, 0, queue);
    }

    static VkResult create_pool(VkDevice device, const VkCommandPoolCreateInfo* given,
                                const VkAllocationCallbacks* callbacks, VkCommandPool* pool) {
        VkCommandPoolCreateInfo info = *given;
        info.queueFamilyIndex = 0;
        return real->CreateCommandPool(device, &info, callbacks, pool);
    }

    static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo* given,
                                  const VkAllocationCallbacks* callbacks, VkBuffer* buffer) {
        VkBufferCreateInfo info = *given;
        info.sharingMode = adds_queues ? VK_SHARING_MODE_EXCLUSIVE : info.sharingMode;
        ++buffers;
        return real->CreateBuffer(device, &info, callbacks, buffer);
    }

    static VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* info,
                           VkFence fence) {
        ++submits;
        if (info->waitSemaphoreCount > 0) {
            has_waited_since_idle = true;
        }
        return real->QueueSubmit(queue, count, info, fence);
    }

    static VkResult wait_idle(VkQueue queue) {
        has_waited_since_idle = false;
        return real->QueueWaitIdle(queue);
    }

    static void destroy_semaphore(VkDevice device, VkSemaphore semaphore,
                                  const VkAllocationCallbacks* callbacks) {
        EXPECT_FALSE(has_waited_since_idle) << "Mesa may still be using the semaphore";
        real->DestroySemaphore(device, semaphore, callbacks);
    }

    template <class... Args>
    static void barrier(Args... args) {
        ++barriers;
        real->CmdPipelineBarrier(args...);
    }

    template <class... Args>
    static VkResult allocate(Args... args) {
        ++allocations;
        return real->AllocateMemory(args...);
    }

    template <class Function>
    static PFN_vkVoidFunction entry(Function function) {
        return reinterpret_cast<PFN_vkVoidFunction>(function);
    }

    static PFN_vkVoidFunction load(VkDevice device, const char* name) {
        std::map<std::string_view, PFN_vkVoidFunction> ours{
            {"vkQueueSubmit", entry(submit)},
            {"vkQueueWaitIdle", entry(wait_idle)},
            {"vkDestroySemaphore", entry(destroy_semaphore)},
            {"vkCreateBuffer", entry(create_buffer)},
            {"vkCmdPipelineBarrier", entry<PFN_vkCmdPipelineBarrier>(barrier)},
            {"vkAllocateMemory", entry<PFN_vkAllocateMemory>(allocate)}};
        if (adds_queues) {
            ours.insert({{"vkGetDeviceQueue", entry(get_queue)},
                         {"vkCreateCommandPool", entry(create_pool)}});
        }
        return ours.contains(name) ? ours.at(name) : real_loader(device, name);
    }
};

class Vulkan : public DriverCase {
protected:
    using Noise = std::vector<std::byte>;

    Vulkan() { reopen(); }

    void reopen(const std::function<void(vulkan::PhysicalDevice&)>& change = {}) {
        vulkan::PhysicalDevice spied = VulkanSpy::on(physical);
        if (change) {
            change(spied);
        }
        device.reset();
        device = std::make_unique<vulkan::Device>(std::make_shared<vulkan::Context>(spied));
    }

    Noise noise(std::size_t bytes) {
        std::vector<std::uint32_t> words(bytes / 4 + 1);
        std::ranges::generate(words, std::ref(random));
        const auto* const first = reinterpret_cast<const std::byte*>(words.data());
        return {first, first + bytes};
    }

    hal::FencePtr double_and_add(hal::Program& program, hal::Memory& buffer, std::uint32_t value,
                                 hal::After after = {}) const {
        const std::array<hal::Argument, 2> arguments{&buffer, std::as_bytes(std::span(&value, 1))};
        return device->launch(program, arguments, {.awaited = false}, after);
    }

    vulkan::PhysicalDevice physical = dynamic_cast<vulkan::Device&>(*device).context().physical();
    std::mt19937 random{5};
};

TEST_P(Vulkan, OrdinaryMemoryTravelsInChunksAndKeepsItsGaps) {
    // Many rows in a chunk, and a row of many chunks.
    for (const hal::Region& region : {hal::Region{12, 3001, 1500, 3010, 3005},
                                      hal::Region{4, 4'500'001, 2, 4'500'100, 4'500'050}}) {
        const Noise sent = noise(region.rows * region.host_pitch);
        Noise expected = sent;
        for (std::uint64_t row = 0; row < region.rows; ++row) {
            std::fill(&expected[row * region.host_pitch + region.row_bytes],
                      expected.data() + (row + 1) * region.host_pitch, std::byte());
        }
        const auto buffer = device->allocate(region.offset + region.rows * region.device_pitch);
        const hal::FencePtr uploaded = device->upload(*buffer, sent.data(), region, {});
        Noise received(sent.size());
        device->download(received.data(), *buffer, region, {&uploaded, 1})->wait();
        EXPECT_TRUE(received == expected);
    }
}

TEST_P(Vulkan, ALongTransferUsesItsStagingMemoryAgain) {
    const Noise sent = noise(1 << 20);
    const hal::Region repeated{.row_bytes = sent.size(), .rows = 100, .device_pitch = sent.size()};
    const auto buffer = device->allocate(repeated.rows * sent.size());
    VulkanSpy::buffers = 0;
    const hal::FencePtr uploaded = device->upload(*buffer, sent.data(), repeated, {});
    Noise received(sent.size());
    device->download(received.data(), *buffer, repeated, {&uploaded, 1})->wait();
    EXPECT_TRUE(received == sent);
    EXPECT_LT(VulkanSpy::buffers, 50);
}

TEST_P(Vulkan, LargeTransfersHaveQueuesOfTheirOwnAndPinnedMemoryIsNotStaged) {
    constexpr std::uint64_t bytes = 1 << 20;
    const auto program = build_double_and_add();
    const auto pinned = device->allocate_pinned(2 * bytes);
    const auto buffer = device->allocate(bytes);
    auto* const words = reinterpret_cast<std::uint32_t*>(pinned->host_address());
    std::iota(words, words + bytes / 4, 10);
    VulkanSpy::allocations = 0;

    auto& ours = dynamic_cast<vulkan::Device&>(*device);
    const hal::FencePtr uploaded = device->upload(*buffer, pinned->host_address(), {0, bytes}, {});
    const hal::FencePtr computed = double_and_add(*program, *buffer, 1, {&uploaded, 1});
    const hal::FencePtr downloaded =
        device->download(pinned->host_address() + bytes, *buffer, {0, bytes}, {&computed, 1});
    downloaded->wait();
    EXPECT_EQ(words[bytes / 4], 21);
    EXPECT_TRUE(std::equal(words + 1, words + bytes / 4, words + bytes / 4 + 1));
    EXPECT_EQ(VulkanSpy::allocations, 0);
    if (ours.context().queues().size() > 1) {
        EXPECT_FALSE(computed->follows(*uploaded));
        EXPECT_FALSE(downloaded->follows(*computed));
    }
}

TEST_P(Vulkan, WaitingForACommandCompletesTheDownloadsThatItFollows) {
    const auto program = build_double_and_add();
    const Noise sent = noise(1 << 20);
    const auto buffer = device->allocate(sent.size());
    const hal::FencePtr uploaded = device->upload(*buffer, sent.data(), {0, sent.size()}, {});
    Noise received(sent.size());
    const hal::FencePtr downloaded =
        device->download(received.data(), *buffer, {0, sent.size()}, {&uploaded, 1});
    double_and_add(*program, *buffer, 1, {&downloaded, 1})->wait();
    EXPECT_TRUE(received == sent);
}

TEST_P(Vulkan, LaunchesEndWithoutAWaitAndHaveBarriersOnlyWhereTheyFollowOthers) {
    // A CPU gets more barriers, for the sake of the validation layer.
    reopen([](vulkan::PhysicalDevice& gpu) {
        if (gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
            gpu.properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
        }
    });
    const auto program = build_double_and_add();
    const std::array buffers{buffer_with(counting), buffer_with(counting), buffer_with(counting)};
    VulkanSpy::barriers = 0;
    hal::FencePtr last;
    for (const auto& buffer : buffers) {
        last = double_and_add(*program, *buffer, 1);
    }
    EXPECT_EQ(VulkanSpy::barriers, 0);

    const auto deadline = base::Clock::now() + std::chrono::seconds(60);
    while (!last->finished() && base::Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    ASSERT_TRUE(last->finished());
    EXPECT_EQ(contents_of(*buffers.back())[0], 1);
}

TEST_P(Vulkan, LaunchesShareSubmitsAlsoWithoutPushDescriptors) {
    reopen([](vulkan::PhysicalDevice& weaker) { weaker.offered.push_descriptors = false; });
    constexpr int launches = 600;
    const auto program = build_double_and_add();
    const auto buffer = buffer_with(counting);
    hal::FencePtr last = double_and_add(*program, *buffer, 0);
    last->wait();
    VulkanSpy::submits = 0;
    std::uint32_t expected = 0;
    for (std::uint32_t value = 0; value < launches; ++value) {
        last = double_and_add(*program, *buffer, value, {&last, 1});
        expected = 2 * expected + value;
    }
    EXPECT_EQ(contents_of(*buffer, {&last, 1})[0], expected);
    EXPECT_LT(VulkanSpy::submits, launches);
}

TEST_P(Vulkan, AReplayIsOneSubmit) {
    const auto program = build_double_and_add();
    const auto buffer = buffer_with(counting);
    const std::uint32_t value = 1;
    const hal::Launch launch{program.get(), {buffer.get(), std::as_bytes(std::span(&value, 1))}};
    Words result{};
    const auto list =
        device->record({hal::Upload{buffer.get(), bytes_of(counting), all_words}, launch, launch,
                        hal::Download{bytes_of(result), buffer.get(), all_words}});
    VulkanSpy::submits = 0;
    list->replay()->wait();
    EXPECT_EQ(result[0], 3);
    EXPECT_EQ(VulkanSpy::submits, 1);
}

TEST_P(Vulkan, ValuesBeyondThePushConstantsAreCopiedForEachLaunch) {
    using Kind = hal::ArgumentLayout::Kind;
    std::array<std::uint32_t, 2048> values{};
    auto program = device->build({hal::CodeFormat::spirv,
                                  spirv_beside_program("double_and_add_last"),
                                  {{{Kind::buffer, hal::Access::read_write},
                                    {Kind::value, hal::Access::read, sizeof values}}}});
    const auto buffer = buffer_with(counting);
    const std::array<hal::Argument, 2> arguments{buffer.get(), std::as_bytes(std::span(values))};
    std::uint32_t expected = 0;
    hal::FencePtr last;
    for (values.back() = 0; values.back() < 100; ++values.back()) {
        last = device->launch(*program, arguments, {.awaited = false},
                              last ? hal::After(&last, 1) : hal::After());
        expected = 2 * expected + values.back();
    }
    program.reset();  // The queued work keeps what it needs.
    EXPECT_EQ(contents_of(*buffer, {&last, 1})[0], expected);
}

TEST_P(Vulkan, SmallBuffersShareFewAllocationsAndNeverOverlap) {
    reopen([](vulkan::PhysicalDevice& weaker) {
        weaker.properties.limits.maxMemoryAllocationCount = 4096;
    });
    VulkanSpy::allocations = 0;
    std::vector<std::pair<std::unique_ptr<hal::Memory>, Noise>> blocks(100);
    for (int turn = 0; turn < 600; ++turn) {
        auto& [memory, contents] = blocks[random() % blocks.size()];
        contents = noise(1 + random() % 30'000);
        memory = device->allocate_pinned(contents.size());
        std::ranges::copy(contents, memory->host_address());
    }
    for (const auto& [memory, contents] : blocks) {
        EXPECT_TRUE(!memory ||
                    std::equal(contents.begin(), contents.end(), memory->host_address()));
    }
    EXPECT_EQ(VulkanSpy::allocations, 1);
}

TEST_P(Vulkan, RunsOutOfMemoryAtTheDriversCountOfAllocations) {
    reopen([](vulkan::PhysicalDevice& weaker) {
        weaker.properties.limits.maxMemoryAllocationCount = 1;
    });
    constexpr std::uint64_t too_large_to_share = 65 << 20;
    auto first = device->allocate(too_large_to_share);
    EXPECT_TRUE(raises([&] { device->allocate(too_large_to_share); }, {ErrorCode::out_of_memory},
                       {"only 1 allocations"}));
    first.reset();
    EXPECT_NE(device->allocate(too_large_to_share), nullptr);
}

TEST_P(Vulkan, MemoryIsImportedFromAFileDescriptor) {
    VulkanMemoryFile file{.bytes = sizeof(Words)};
    const auto exported = vulkan::share_memory(*device, file);
    device->upload(*exported, bytes_of(counting), all_words, {})->wait();
    const os::Descriptor descriptor(vulkan::export_descriptor(*device, *exported, file.kind));
    const auto imported =
        device->import_memory({hal::FileDescriptor{descriptor.get()}, file.bytes});
    EXPECT_EQ(contents_of(*imported), counting);
}

TEST_P(Vulkan, CodeThatIsNotSpirvFailsToBuild) {
    for (const auto format : {hal::CodeFormat::spirv, hal::CodeFormat::driver_binary}) {
        EXPECT_TRUE(raises(
            [&] {
                device->build({format, "this text is neither SPIR-V nor a binary"});
            },
            {ErrorCode::build_failed}));
    }
}

TEST_P(Vulkan, FencesAndPinnedMemoryOutliveTheirDevice) {
    const auto pinned = device->allocate_pinned(sizeof(Words));
    const hal::FencePtr fence =
        device->download(pinned->host_address(), *buffer_with(counting), all_words, {});
    device.reset();
    fence->wait();
    EXPECT_TRUE(fence->finished());
    EXPECT_TRUE(
        std::equal(bytes_of(counting), bytes_of(counting) + sizeof(Words), pinned->host_address()));
}

INSTANTIATE_TEST_SUITE_P(On, Vulkan, testing::ValuesIn(devices_where([](const auto& device) {
                             return device.adapter.info.api == "vulkan";
                         })));

}  // namespace
}  // namespace polyglaze::test

// What a driver gets without implementing anything optional, and the registry.

#include "common/raises.hpp"
#include "driver_case.hpp"
#include "drivers/registry.hpp"
#include "runtime/fake_driver.hpp"

namespace polyglaze::test {
namespace {

/// The fake driver runs its newest command first, unless a fence forbids that.
TEST(MinimalDriver, ReplaysAListInOrderAndAfterTheGivenFences) {
    FakeDriver device;
    const auto first = device.allocate(sizeof(Words));
    const auto second = device.allocate(sizeof(Words));
    Words input{};
    Words output{};
    const auto list =
        device.record({hal::Upload{first.get(), bytes_of(input), all_words},
                       hal::Copy{second.get(), first.get(), {.row_bytes = sizeof(Words)}},
                       hal::Download{bytes_of(output), second.get(), all_words}});

    const hal::FencePtr filled = device.queue([&] { input = counting; });
    list->replay({&filled, 1})->wait();
    EXPECT_EQ(output, counting);
}

TEST(MinimalDriver, AReplayThatFailsHalfwayLeavesNothingRunning) {
    FakeDriver device;
    const auto memory = device.allocate(sizeof(Words));
    const auto program = device.build({.layout = {.targets = 1}});
    const auto list = device.record({hal::Upload{memory.get(), bytes_of(counting), all_words},
                                     hal::Draw{program.get(), {}, {memory.get()}}});

    EXPECT_TRUE(raises([&] { list->replay(); }, {ErrorCode::unsupported}, {"cannot draw"}));
    EXPECT_EQ(std::memcmp(address_of(*memory), bytes_of(counting), sizeof(Words)), 0);
}

/// The calls name the base class, since the fake driver implements some of these features.
TEST(MinimalDriver, DeclinesEachOptionalFeatureByName) {
    FakeDriver device;
    FakeDriver peer;
    const auto memory = device.allocate(4);
    const hal::FencePtr fence = device.queue([] {});
    const auto declines = [](const char* name, const std::function<void()>& action) {
        return raises(action, {ErrorCode::unsupported}, {name});
    };
    constexpr auto file = hal::ExternalFence::Kind::file_descriptor;

    EXPECT_TRUE(declines("application's objects", [&] { device.Device::type_of({}); }));
    EXPECT_TRUE(
        declines("application's objects", [&] { device.Device::import_memory({NativeView{}}); }));
    EXPECT_TRUE(
        declines("host's memory", [&] { device.Device::import_memory({hal::HostBytes{}}); }));
    EXPECT_TRUE(
        declines("descriptor", [&] { device.Device::import_memory({hal::FileDescriptor{}}); }));
    EXPECT_TRUE(
        declines("import a fence from an object", [&] { device.Device::import_fence({}); }));
    EXPECT_TRUE(
        declines("export a fence as a file", [&] { device.Device::export_fence(*fence, file); }));
    EXPECT_TRUE(declines("share its memory", [&] { memory->native_view(); }));
    EXPECT_FALSE(device.Device::can_copy_from(peer));
    EXPECT_TRUE(declines("another device",
                         [&] { device.Device::copy_from_peer(*memory, peer, *memory, {}, {}); }));
}

TEST(Registry, RefusesAContextThatNoDriverKnows) {
    EXPECT_TRUE(raises([] { drivers::adopt(42); }, {ErrorCode::internal}, {"no driver"}));
}

TEST(Registry, EveryDeviceHasAnApiThatItsDriverDeclares) {
    std::vector<std::string> declared;
    for (const drivers::Driver& driver : drivers::registry()) {
        std::ranges::copy(driver.apis, std::back_inserter(declared));
    }
    const std::vector<DeviceUnderTest> all = devices_where([](const auto&) { return true; });
    ASSERT_FALSE(all.empty());
    for (const DeviceUnderTest& device : all) {
        EXPECT_EQ(std::ranges::count(declared, device.adapter.info.api), 1);
    }
}

}  // namespace
}  // namespace polyglaze::test

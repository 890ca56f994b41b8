#include "runtime/devices/device_list.hpp"

#include <gtest/gtest.h>

#include "common/raises.hpp"
#include "common/scoped_variable.hpp"
#include "common/scratch_folder.hpp"
#include "fake_driver.hpp"
#include "runtime/devices/selection.hpp"

namespace polyglaze::test {
namespace {

using runtime::DeviceList;
using Names = std::vector<std::string>;

DeviceList list_of(const hal::Discovery& found) {
    return DeviceList({{{"fake", "other"}, [found](const auto&) { return found; }}});
}

/// The devices come in the reverse of the order of preference.
DeviceList workstation() {
    hal::Adapter integrated = fake_adapter("Iris Graphics");
    integrated.info.limits.unified_memory = true;
    hal::Adapter other_api = fake_adapter("Radeon");
    other_api.info.api = "other";
    return list_of({.adapters = {fake_adapter("Xeon with GPU in its name", DeviceKind::cpu),
                                 fake_adapter("Alveo", DeviceKind::accelerator), integrated,
                                 fake_adapter("GeForce RTX"), other_api}});
}

Names ids_of(const std::vector<runtime::DevicePtr>& devices) {
    Names ids;
    for (const runtime::DevicePtr& device : devices) {
        ids.push_back(device->info().id);
    }
    return ids;
}

std::string name_found(std::string_view selector) {
    return workstation().find(selector)->info().name;
}

TEST(DeviceChoice, PrefersDiscreteGpusAndNumbersEachApisDevices) {
    const DeviceList list = workstation();

    EXPECT_EQ(ids_of(list.all()), (Names{"fake:0", "other:0", "fake:1", "fake:2", "fake:3"}));
    EXPECT_EQ(name_found("auto"), "GeForce RTX");
    EXPECT_EQ(name_found("fake:1"), "Iris Graphics");
    EXPECT_EQ(name_found("fake:2"), "Alveo");
}

/// No names if the variable does not apply.
Names ids_selected_by(const char* variable, std::string_view api = {}) {
    const ScopedVariable setting("POLYGLAZE_DEVICE", variable);
    const auto selection = runtime::selection_from_environment(workstation(), api);
    return selection ? ids_of(selection->devices) : Names();
}

TEST(DeviceChoice, TheVariableIsASelectionUnlessItIsEmpty) {
    EXPECT_EQ(ids_selected_by(""), Names());
    EXPECT_EQ(ids_selected_by(" ALL"), ids_of(workstation().all()));
    EXPECT_EQ(ids_selected_by("cpu, radeon"), (Names{"fake:3", "other:0"}));
    EXPECT_TRUE(raises([] { ids_selected_by("cpu,absent"); }, {ErrorCode::no_device},
                       {"POLYGLAZE_DEVICE: no device matches 'absent'"}));
}

TEST(DeviceChoice, WithinOneApiTheVariableSelectsOnlyItsDevices) {
    for (const char* variable : {"auto", "all", "gpu", "native,other:0, OpenCL:1"}) {
        EXPECT_EQ(ids_selected_by(variable, "other"), Names{"other:0"}) << variable;
    }
    EXPECT_EQ(ids_selected_by("native,gl-compute:0,cpu,GeForce", "other"), Names());
    EXPECT_TRUE(raises([] { ids_selected_by("absent", "other"); }, {ErrorCode::no_device},
                       {"no other device matches 'absent'"}));
}

TEST(DeviceChoice, ASecondProcessStartsOnlyTheDriverOfTheBest) {
    const ScratchFolder folder;
    const auto drivers_started = [&](std::string_view environment, const std::string& cpu) {
        int started = 0;
        const auto driver = [&](const std::string& api, const std::string& name) {
            hal::Adapter adapter = fake_adapter(name, DeviceKind::cpu);
            adapter.info.api = api;
            return DeviceList::Driver{{api}, [&started, adapter](const auto&) {
                                          ++started;
                                          return hal::Discovery{{adapter}};
                                      }};
        };
        const DeviceList list({driver("fake", cpu), driver("other", "llvmpipe")},
                              {folder.path(), 1 << 20}, environment);
        EXPECT_EQ(list.find("auto")->info().name, cpu);
        return started;
    };
    EXPECT_EQ(drivers_started("unchanged", "Xeon"), 2);
    EXPECT_EQ(drivers_started("unchanged", "Xeon"), 1);
    EXPECT_EQ(drivers_started("with a new card", "Xeon"), 2);
    EXPECT_EQ(drivers_started("unchanged", "EPYC"), 2);
}

/// Processes that share a cache, and a driver with one device from each of several vendors.
class SeveralVendors : public testing::Test {
protected:
    SeveralVendors() {
        install("pocl", DeviceKind::cpu);
        install("acme", DeviceKind::accelerator);
        next_process().find("auto");
    }

    void install(const std::string& vendor, DeviceKind kind) {
        installed.push_back(fake_adapter(vendor, kind));
        installed.back().source = vendor;
    }

    DeviceList next_process() {
        loaded.clear();
        const auto discover = [this](const std::string& source) {
            hal::Discovery found;
            for (const hal::Adapter& adapter : installed) {
                if (source.empty() || source == adapter.source) {
                    loaded.push_back(adapter.source);
                    found.adapters.push_back(adapter);
                }
            }
            return found;
        };
        return DeviceList({{{"fake"}, discover}}, {folder.path(), 1 << 20});
    }

    ScratchFolder folder;
    std::vector<hal::Adapter> installed;
    Names loaded;
};

TEST_F(SeveralVendors, AWarmStartLoadsOnlyTheBestOnesUntilAllAreListed) {
    const DeviceList list = next_process();
    const runtime::DevicePtr best = list.find("auto");
    EXPECT_EQ(best->info().name, "acme");
    EXPECT_EQ(loaded, Names{"acme"});

    EXPECT_EQ(ids_of(list.all()), (Names{"fake:0", "fake:1"}));
    EXPECT_EQ(list.find("fake:0"), best);
}

TEST_F(SeveralVendors, OneThatHasGoneIsReplaced) {
    installed.pop_back();

    EXPECT_EQ(next_process().find("auto")->info().name, "pocl");
}

TEST_F(SeveralVendors, ABetterOneThatAListingShowsIsPreferredNextTime) {
    install("nvidia", DeviceKind::gpu);
    const DeviceList list = next_process();
    EXPECT_EQ(list.find("auto")->info().name, "acme");
    EXPECT_EQ(ids_of(list.all()), (Names{"fake:1", "fake:0", "fake:2"}));

    EXPECT_EQ(next_process().find("auto")->info().name, "nvidia");
}

TEST_F(SeveralVendors, AnEqualOneThatComesEarlierIsPreferredNextTime) {
    install("able", DeviceKind::accelerator);
    std::swap(installed.front(), installed.back());
    const DeviceList list = next_process();
    EXPECT_EQ(list.find("auto")->info().name, "acme");
    list.all();

    EXPECT_EQ(next_process().find("auto")->info().name, "able");
}

TEST_F(SeveralVendors, ADeviceThatIsFoundAgainByAnotherSourceIsListedOnce) {
    const DeviceList list = next_process();
    list.find("auto");
    installed.back().source = "another file";

    EXPECT_EQ(ids_of(list.all()), (Names{"fake:0", "fake:1"}));
}

TEST(DeviceChoice, FindsByApiKindOrPartOfAName) {
    EXPECT_EQ(name_found("other"), "Radeon");
    EXPECT_EQ(name_found("gpu"), "GeForce RTX");
    EXPECT_EQ(name_found("accelerator"), "Alveo");
    EXPECT_EQ(name_found("CPU"), "Xeon with GPU in its name");
    EXPECT_EQ(name_found(" iris GRAPH "), "Iris Graphics");
}

TEST(DeviceChoice, AKindIsNeverTakenForPartOfAName) {
    const DeviceList list = list_of({.adapters = {fake_adapter("GPU emulator", DeviceKind::cpu)}});

    EXPECT_TRUE(raises([&] { list.find("gpu"); }, {ErrorCode::no_device}, {"'gpu'"}));
}

TEST(DeviceChoice, AMissingDeviceIsNotReplacedAndTheErrorListsThoseThatExist) {
    EXPECT_TRUE(raises([] { name_found("fake:4"); }, {ErrorCode::no_device}, {"fake:2 (Alveo)"}));
}

TEST(DeviceChoice, SelectsSeveralInTheOrderGivenAndEachOnce) {
    const DeviceList list = workstation();

    EXPECT_EQ(ids_of(list.select("cpu, geforce,fake:3")), (Names{"fake:3", "fake:0"}));
    EXPECT_EQ(list.select("all"), list.all());
    EXPECT_TRUE(raises([&] { list.select("gpu,"); }, {ErrorCode::invalid_argument}, {"empty"}));
}

TEST(DeviceChoice, WithNoDeviceTheErrorGivesTheReasonsAndWhatToInstall) {
    const DeviceList list = list_of({.unusable = {{"fake", "Clover", "it has no device"}}});

    EXPECT_TRUE(raises([&] { list.find("auto"); }, {ErrorCode::no_device}, {"Clover: it has no"}));
    EXPECT_TRUE(raises([&] { list.select("all"); }, {ErrorCode::no_device}, {"install"}));
}

TEST(DeviceChoice, ALaterDriverStartsOnlyIfItCouldWin) {
    const auto starts_it = [](DeviceKind first_kind, std::string_view selector) {
        bool started = false;
        const auto first = [&](const auto&) {
            return hal::Discovery{{fake_adapter("First", first_kind)}};
        };
        const auto later = [&](const auto&) {
            started = true;
            hal::Adapter adapter = fake_adapter("Later");
            adapter.info.api = "other";
            return hal::Discovery{{adapter}};
        };
        const DeviceList list({{{"fake"}, first}, {{"other"}, later}});
        const std::string name = list.find(selector)->info().name;
        EXPECT_EQ(name, started ? "Later" : "First");
        return started;
    };
    EXPECT_FALSE(starts_it(DeviceKind::gpu, "auto"));
    EXPECT_FALSE(starts_it(DeviceKind::cpu, "fake:0"));
    EXPECT_TRUE(starts_it(DeviceKind::cpu, "auto"));
    EXPECT_TRUE(starts_it(DeviceKind::gpu, "other"));
}

TEST(DeviceChoice, ADriverThatCanOnlyOfferAnotherCpuStartsOnlyIfItIsNamed) {
    int starts = 0;
    const auto host = [](const auto&) {
        return hal::Discovery{{fake_adapter("Host", DeviceKind::cpu)}};
    };
    const auto software = [&](const auto&) {
        ++starts;
        hal::Adapter adapter = fake_adapter("Software", DeviceKind::cpu);
        adapter.info.api = "other";
        return hal::Discovery{{adapter}};
    };
    const DeviceList list({{{"fake"}, host}, {{"other"}, software, [] { return false; }}});

    EXPECT_EQ(list.find("auto")->info().name, "Host");
    EXPECT_EQ(starts, 0);
    EXPECT_EQ(list.find("software")->info().id, "other:0");
}

TEST(DeviceChoice, ADeviceOpensOnceAndOnlyWhenItIsNeeded) {
    int openings = 0;
    hal::Adapter adapter = fake_adapter();
    adapter.open = [&openings] {
        ++openings;
        return std::make_unique<FakeDriver>();
    };
    const runtime::DevicePtr device = list_of({.adapters = {adapter}}).find("auto");
    EXPECT_EQ(openings, 0);

    device->device_memory().take(1);
    device->pinned_memory().take(1);
    EXPECT_EQ(openings, 1);
}

TEST(DeviceChoice, ListsWithOneTableShareTheDevicesThatHaveAHandle) {
    int card = 0;
    hal::Adapter with_handle = fake_adapter("With a handle");
    with_handle.native_handle = &card;
    hal::Discovery found{{with_handle, fake_adapter("Without")}};
    const std::vector<DeviceList::Driver> drivers{{{"fake"}, [&](const auto&) { return found; }}};
    const auto table = std::make_shared<runtime::DeviceTable>();
    const DeviceList first(drivers, {{}, 0}, "", table);
    const DeviceList second(drivers, {{}, 0}, "", table);

    EXPECT_EQ(first.find("fake:0"), second.find("fake:0"));
    EXPECT_NE(first.find("fake:1"), second.find("fake:1"));
    EXPECT_NE(first.find("fake:0"), DeviceList(drivers).find("fake:0"));
}

TEST(DeviceChoice, OneCardIsRecognizedThroughTwoDrivers) {
    const auto card = [](const char* family, const char* vendor, const char* uuid) {
        hal::Description description;
        description.family = family;
        description.vendor = vendor;
        description.uuid = uuid;
        return description;
    };
    const hal::Description first = card("OpenCL", "Advanced Micro Devices", "1");
    EXPECT_TRUE(runtime::is_same_hardware(first, card("GL", "Mesa", "1")));
    EXPECT_TRUE(runtime::is_same_hardware(first, card("GL", "AMD Radeon", "")));
    EXPECT_FALSE(runtime::is_same_hardware(first, card("GL", "AMD Radeon", "2")));
    EXPECT_FALSE(runtime::is_same_hardware(first, card("GL", "Intel", "")));
    EXPECT_FALSE(runtime::is_same_hardware(first, card("OpenCL", "Advanced Micro Devices", "")));
}

}  // namespace
}  // namespace polyglaze::test

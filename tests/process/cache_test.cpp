// The program cache, as one start of an application leaves it to the next.

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;

using WarmStart = ClientTest;

TEST_F(WarmStart, CompilesNothingWhateverTheSizeOrExposure) {
    const Outcome cold = run({"render"});
    ASSERT_GT(builds_in(cold), 0);
    const auto entries = cache.files();

    const Outcome warm = run({"render"});
    EXPECT_EQ(builds_in(warm), 0);
    EXPECT_EQ(warm.values("binary").size(), cold.values("source").size());
    EXPECT_EQ(warm.values("pixels"), cold.values("pixels"));
    EXPECT_EQ(builds_in(run({"render", "width=641", "height=333"})), 0);
    EXPECT_EQ(builds_in(run({"render", "stops=-1.5"})), 0);
    EXPECT_EQ(cache.files(), entries);
}

TEST_F(WarmStart, LoadsNoOtherVendorsLibrary) {
    const Environment logged{{"OCL_ICD_FILENAMES", "libother-vendor.so"}, {"LD_DEBUG", "files"}};

    EXPECT_THAT(run({"render"}, logged).output, HasSubstr("libother-vendor.so"));
    EXPECT_THAT(run({"render"}, logged).output, testing::Not(HasSubstr("libother-vendor.so")));
}

using StaleCache = ClientTest;

TEST_F(StaleCache, ANewDriverVersionRebuildsOnce) {
    const int cold_builds = builds_in(run({"render"}, {{"MOCK_DRIVER_VERSION", "1.0"}}));
    ASSERT_GT(cold_builds, 0);

    const Outcome upgraded = run({"render"}, {{"MOCK_DRIVER_VERSION", "1.1"}});
    EXPECT_EQ(builds_in(upgraded), cold_builds);
    EXPECT_THAT(upgraded.values("binary"), IsEmpty());
    EXPECT_EQ(builds_in(run({"render"}, {{"MOCK_DRIVER_VERSION", "1.1"}})), 0);
}

TEST_F(StaleCache, AnEditedFilterRebuildsOnce) {
    run({"render"});

    EXPECT_EQ(builds_in(run({"render", "gain=0.5"})), 1);
    EXPECT_EQ(builds_in(run({"render", "gain=0.5"})), 0);
}

class DamagedCache : public ClientTest {
protected:
    void expect_recovery_from(const std::function<void(const fs::path&)>& damage) const {
        const int cold_builds = builds_in(run({"render"}));
        ASSERT_GT(cold_builds, 0);
        std::ranges::for_each(cache.files(), damage);

        const Outcome damaged = run({"render"});
        EXPECT_THAT(damaged.values("binary"), IsEmpty()) << "the driver saw a damaged binary";
        EXPECT_EQ(builds_in(damaged), cold_builds);
        EXPECT_EQ(builds_in(run({"render"})), 0);
    }
};

TEST_F(DamagedCache, EmptiedEntries) {
    expect_recovery_from([](const fs::path& entry) { fs::resize_file(entry, 0); });
}

TEST_F(DamagedCache, HalvedEntries) {
    expect_recovery_from(
        [](const fs::path& entry) { fs::resize_file(entry, fs::file_size(entry) / 2); });
}

TEST_F(DamagedCache, EntriesWithZerosInside) {
    expect_recovery_from([](const fs::path& entry) {
        const auto third = static_cast<std::streamoff>(fs::file_size(entry) / 3);
        std::fstream file(entry, std::ios::in | std::ios::out | std::ios::binary);
        file.seekp(third) << std::string(std::min<std::streamoff>(third, 4096), '\0');
    });
}

// Permissions do not hold back the superuser, so these two put something in the way.

TEST_F(DamagedCache, AFolderThatCannotBeMade) {
    const fs::path obstacle = cache.path() / "file";
    std::ofstream(obstacle) << "in the way";

    EXPECT_GT(builds_in(run({"render"}, {{"POLYGLAZE_CACHE_DIR", obstacle}})), 0);
    EXPECT_EQ(cache.files(), std::vector{obstacle});
}

TEST_F(DamagedCache, EntriesThatCanBeNeitherReadNorReplaced) {
    const int cold_builds = builds_in(run({"render"}));
    const auto entries = cache.files();
    for (const fs::path& entry : entries) {
        fs::remove(entry);
        fs::create_directories(entry / "in the way");
    }

    EXPECT_EQ(builds_in(run({"render"})), cold_builds);
    EXPECT_EQ(cache.files(), entries);
}

using SharedCache = ClientTest;

TEST_F(SharedCache, AProcessThatHangsAndIsKilledInMidBuildHoldsNobodyUp) {
    std::unique_ptr<Child> victim = start({"render"}, {{"MOCK_HANG_IN", "build"}});
    ASSERT_TRUE(victim->wait_for("hanging")) << victim->finish();
    std::vector<std::unique_ptr<Child>> others(7);
    std::ranges::generate(others, [&] { return start({"render"}); });

    // One of them ends while the victim still hangs, and the rest after its death.
    for (const std::unique_ptr<Child>& other : others) {
        const Outcome outcome = other->finish();
        EXPECT_EQ(outcome.status, 0) << outcome;
        victim.reset();
    }
    EXPECT_EQ(builds_in(run({"render"})), 0);
}

using GrowingCache = ClientTest;

TEST_F(GrowingCache, TwoHundredSizesBuildWhatOneDoes) {
    ASSERT_GT(builds_in(run({"render"})), 0);

    const Outcome sweep = run({"sizes"});
    EXPECT_EQ(sweep.values("pixels").size(), 200);
    EXPECT_EQ(builds_in(sweep), 0);
}

TEST_F(GrowingCache, TwoHundredSliderValuesBuildOnlyAFewClassesOfReach) {
    const Outcome sweep = run({"sliders"});
    EXPECT_EQ(sweep.values("pixels").size(), 200);
    EXPECT_LE(builds_in(sweep), 8);

    EXPECT_EQ(builds_in(run({"sliders"})), 0);
}

TEST_F(GrowingCache, NewValuesAllocateNothingOnTheDevice) {
    const std::string output = run({"nudges"}, {{"MOCK_LARGEST_BUFFER", "1000000000"}}).output;
    const std::size_t after_first_render = output.find("pixels");
    EXPECT_LT(output.find("allocation"), after_first_render) << output;
    EXPECT_EQ(output.find("allocation", after_first_render), std::string::npos) << output;
}

TEST_F(GrowingCache, TheLimitHoldsAndTheNewestEntriesStay) {
    constexpr std::uintmax_t mebibyte = 1 << 20;
    for (int old = 0; old < 32; ++old) {
        std::ofstream(cache.path() / (std::to_string(old) + ".pgzblob"))
            << std::string(mebibyte / 16, 'x');
    }
    const Environment capped{{"POLYGLAZE_CACHE_LIMIT_MIB", "2"}};
    run({"render"}, capped);

    std::uintmax_t bytes = 0;
    for (const fs::path& entry : cache.files()) {
        bytes += fs::file_size(entry);
    }
    EXPECT_LE(bytes, 2 * mebibyte);
    EXPECT_GT(bytes, mebibyte);
    EXPECT_EQ(builds_in(run({"render"}, capped)), 0);
}

TEST_F(GrowingCache, ALimitOfZeroStoresNothing) {
    run({"render"}, {{"POLYGLAZE_CACHE_LIMIT_MIB", "0"}});

    EXPECT_THAT(cache.files(), IsEmpty());
}

TEST_F(GrowingCache, ALimitThatIsNoNumberIsRefusedByName) {
    EXPECT_THAT(error_of({"render"}, {{"POLYGLAZE_CACHE_LIMIT_MIB", "1G"}}),
                HasSubstr("POLYGLAZE_CACHE_LIMIT_MIB is '1G'"));
}

}  // namespace
}  // namespace polyglaze::test

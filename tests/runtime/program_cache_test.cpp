// A stale binary must never be used: each thing that a program depends on is changed in turn.

#include <gtest/gtest.h>

#include "common/scratch_folder.hpp"
#include "compute/program.hpp"
#include "fake_driver.hpp"

namespace polyglaze::test {
namespace {

class ProgramCache : public testing::Test {
protected:
    runtime::Cache new_cache() const { return {base::BlobStore(folder.path(), 1 << 20), version}; }

    /// Loads the program as a new process would, and tells how many builds that took.
    int builds_at_next_start() const {
        const runtime::DevicePtr device = fake_device(adapter);
        driver_of(device).refuse_binaries(refuses_binaries);
        runtime::Cache cache = new_cache();
        const compute::LoadedProgram loaded = compute::load_program(cache, device, source);

        const int builds = driver_of(device).counts().builds;
        EXPECT_EQ(loaded.compiled, builds > 0);
        EXPECT_EQ(loaded.program->built->get().binary(), source.bytes);
        return builds;
    }

    void expect_one_rebuild_after_changing(std::string& setting) const {
        EXPECT_EQ(builds_at_next_start(), 1);
        EXPECT_EQ(builds_at_next_start(), 0);
        setting += " changed";
        EXPECT_EQ(builds_at_next_start(), 1);
        EXPECT_EQ(builds_at_next_start(), 0);
    }

    ScratchFolder folder;
    std::string version = "1.0";
    hal::Adapter adapter = fake_adapter();
    hal::ProgramSource source{.bytes = "text", .entry_point = "main", .options = "-DA"};
    bool refuses_binaries = false;
};

TEST_F(ProgramCache, DependsOnTheSource) {
    expect_one_rebuild_after_changing(source.bytes);
}

TEST_F(ProgramCache, DependsOnTheEntryPoint) {
    expect_one_rebuild_after_changing(source.entry_point);
}

TEST_F(ProgramCache, DependsOnTheBuildOptions) {
    expect_one_rebuild_after_changing(source.options);
}

TEST_F(ProgramCache, DependsOnTheDevice) {
    expect_one_rebuild_after_changing(adapter.info.name);
}

TEST_F(ProgramCache, DependsOnTheDriversVersion) {
    expect_one_rebuild_after_changing(adapter.info.driver);
}

TEST_F(ProgramCache, DependsOnOurVersion) {
    expect_one_rebuild_after_changing(version);
}

TEST_F(ProgramCache, ARefusedBinaryIsRebuilt) {
    ASSERT_EQ(builds_at_next_start(), 1);

    refuses_binaries = true;
    EXPECT_EQ(builds_at_next_start(), 1);
    refuses_binaries = false;
    EXPECT_EQ(builds_at_next_start(), 0);
}

TEST_F(ProgramCache, IdenticalCardsShareABinaryButNotAProgram) {
    runtime::Cache cache = new_cache();
    const runtime::DevicePtr twin = fake_device(adapter);
    compute::load_program(cache, fake_device(adapter), source);

    EXPECT_FALSE(compute::load_program(cache, twin, source).compiled);
    EXPECT_EQ(driver_of(twin).counts().builds, 0);
    EXPECT_EQ(driver_of(twin).counts().loads, 1);
}

}  // namespace
}  // namespace polyglaze::test

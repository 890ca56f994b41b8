// Finding and probing Vulkan's vendors.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class VulkanVendors : public ClientTest {
protected:
    void add_manifest(const std::string& name, const std::string& library) const {
        std::ofstream(manifests.path() / name)
            << R"({"file_format_version": "1.0.0", "ICD": {"library_path": ")" << library << "\"}}";
    }

    Environment with_manifests(Environment settings = {}) const {
        settings.emplace("VK_DRIVER_FILES", manifests.path());
        settings.emplace("POLYGLAZE_OPENCL_VENDORS", cache.path() / "absent");
        return settings;
    }

    ScratchFolder manifests;
};

TEST_F(VulkanVendors, EachIsProbedAloneAndABadOneCostsOnlyItself) {
    probes = true;
    std::filesystem::copy_file(MOCK_DRIVER, manifests.path() / "crashing.so");
    add_manifest("1.json", "./crashing.so");
    add_manifest("2.json", "libabsent.so");
    add_manifest("3.json", "libm.so.6");
    std::ofstream(manifests.path() / "4.json") << R"({"library_path": )";
    add_manifest("5.json", "libvulkan_lvp.so");
    add_manifest("6.json", "libvulkan_lvp.so");

    const Outcome listing = run({"devices"}, with_manifests({{"MOCK_ABORT_IN", "load"}}));
    EXPECT_THAT(listing.values("device"), ElementsAre(HasSubstr("llvmpipe")));
    EXPECT_THAT(listing.values("probed"), ElementsAre("true"));
    EXPECT_THAT(listing.values("unusable"),
                IsSupersetOf({HasSubstr("crashed while it was loaded"), HasSubstr("libabsent.so"),
                              HasSubstr("not a Vulkan driver"), HasSubstr("names no library")}));
}

TEST_F(VulkanVendors, ASecondProcessCompilesNothingAndNeitherNeedsTheLoader) {
    add_manifest("lavapipe.json", "libvulkan_lvp.so");
    EXPECT_THAT(run({"render"}, with_manifests()).values("compiled"), ElementsAre(Not("0")));
    const Outcome warm = run({"render"}, with_manifests({{"LD_DEBUG", "files"}}));
    EXPECT_THAT(warm.values("compiled"), ElementsAre("0"));
    EXPECT_THAT(warm.output, AllOf(HasSubstr("libvulkan_lvp"), Not(HasSubstr("libvulkan.so"))));
}

TEST_F(VulkanVendors, ASoftwareDriverIsNotLoadedToLookForAGpu) {
    has_native = true;
    add_manifest("lavapipe.json", "libvulkan_lvp.so");
    EXPECT_THAT(run({"render"}, with_manifests({{"LD_DEBUG", "files"}})).output,
                AllOf(HasSubstr("libpolyglaze-native"), Not(HasSubstr("libvulkan"))));
}

}  // namespace
}  // namespace polyglaze::test

#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "child.hpp"
#include "common/scratch_folder.hpp"

namespace polyglaze::test {

/// Starts the client with an empty cache, and by default the mock as its only driver.
class ClientTest : public testing::Test {
protected:
    std::unique_ptr<Child> start(Words arguments, Environment settings = {}) const {
        arguments.insert(arguments.begin(), CLIENT_PROGRAM);
        settings.emplace("POLYGLAZE_CACHE_DIR", cache.path());
        settings.emplace("POLYGLAZE_OPENCL_VENDORS", MOCK_DRIVER);
        settings.emplace("VK_DRIVER_FILES", no_manifests.path());
        settings.emplace("POLYGLAZE_PROBE", probes ? "" : "off");
        settings.emplace("POCL_WORK_GROUP_SPECIALIZATION", "0");  // It would double the builds.
        if (!has_native) {
            std::string& folders = settings["LD_LIBRARY_PATH"];
            folders += folders.empty() ? WITHOUT_NATIVE : ":" WITHOUT_NATIVE;
        }
        if (!sees_gl) {
            settings.emplace("__EGL_VENDOR_LIBRARY_FILENAMES", "absent");
        }
        return std::make_unique<Child>(std::move(arguments), settings);
    }

    /// Expects success, which includes right pixels.
    Outcome run(Words arguments, Environment settings = {}) const {
        Outcome outcome = start(std::move(arguments), std::move(settings))->finish();
        EXPECT_EQ(outcome.status, 0) << outcome;
        return outcome;
    }

    /// Expects an error that the client could catch, and returns its message.
    std::string error_of(Words arguments, Environment settings) const {
        const Outcome outcome = start(std::move(arguments), std::move(settings))->finish();
        EXPECT_EQ(outcome.status, 1) << outcome;
        return outcome.output;
    }

    ScratchFolder cache;
    ScratchFolder no_manifests;
    bool has_native = false;
    bool sees_gl = false;
    bool probes = false;
};

/// The first value that the client has printed under that label.
inline int number_in(const Outcome& outcome, const char* label) {
    return std::stoi(outcome.values(label).at(0));
}

/// How many sources the driver was given. The library's own count must agree.
inline int builds_in(const Outcome& outcome) {
    int reported = 0;
    for (const std::string& count : outcome.values("compiled")) {
        reported += std::stoi(count);
    }
    EXPECT_EQ(outcome.values("source").size(), reported) << outcome;
    return reported;
}

}  // namespace polyglaze::test

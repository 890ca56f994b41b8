// A failing device through the C API. The OpenCL vendor must be the mock.

#include <dlfcn.h>

#include <cstdlib>

#include "process/mock_faults.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

TEST(CFailover, TheCallbackIsToldOfADeviceThatItMayKeep) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
    void* const mock = dlopen(std::getenv("POLYGLAZE_OPENCL_VENDORS"), RTLD_NOW);
    const auto faults = reinterpret_cast<decltype(&mock_faults)>(dlsym(mock, "mock_faults"));
    ASSERT_NE(faults, nullptr);
    Bitmap photo = Bitmap::noise({9, 7}, rgba8);
    Bitmap result(photo.size(), rgba8);
    const pgz_view view = c_view(result);
    CDevice best;
    CDevice failed;
    EXPECT_OK(pgz_device_find("auto", best.place()));
    const auto keep = [](void* place, pgz_device* device, pgz_status status, const char*) {
        *static_cast<pgz_device**>(place) = pgz_device_ref(device);
        return status != PGZ_OK;
    };
    const pgz_render_options options{.struct_size = sizeof options,
                                     .devices = best.place(),
                                     .device_count = 1,
                                     .on_failover = keep,
                                     .user = failed.place()};
    faults()->arm(MockFaults::Call::launch, MockFaults::Manner::refusal, 1);

    EXPECT_OK(pgz_image_render(c_image(photo), &view, &options));

    EXPECT_TRUE(matches(result, reference::decode(photo)));
    EXPECT_TRUE(pgz_device_equal(failed, best));
}

}  // namespace
}  // namespace polyglaze::test

// What the C API adds to the C++ one: statuses, references, and structs that grow.

#include <fmt/format.h>

#include <array>
#include <set>
#include <stdexcept>
#include <thread>

#include "support.hpp"

namespace polyglaze::test {
namespace {

TEST(CBoundary, AFailureHasAStatusAMessageAndNoHandle) {
    auto* filter = reinterpret_cast<pgz_filter*>(&errno);  // As if never initialized.

    EXPECT_TRUE(fails(pgz_filter_builtin("blurr", &filter), PGZ_ERROR_INVALID_ARGUMENT, "'blurr'"));
    EXPECT_EQ(filter, nullptr);
    EXPECT_TRUE(
        fails(pgz_filter_from_source("vec4 mainColor(vec4 c) { return d; }", "mine", &filter),
              PGZ_ERROR_INVALID_FILTER, "mine:1"));
    EXPECT_TRUE(fails(pgz_filter_from_file("no such.glsl", &filter), PGZ_ERROR_IO, "no such.glsl"));
    EXPECT_STREQ(pgz_status_name(PGZ_OK), "ok");
    EXPECT_STREQ(pgz_status_name(PGZ_ERROR_NO_DEVICE), "no_device");
    EXPECT_STREQ(pgz_status_name(1000), "unknown");
    EXPECT_EQ(pgz_version(),
              fmt::format("{}.{}.{}", PGZ_VERSION_MAJOR, PGZ_VERSION_MINOR, PGZ_VERSION_PATCH));
}

TEST(CBoundary, EachThreadHasItsOwnMessage) {
    CDevice device;
    const pgz_status status = pgz_device_find("an abacus", device.place());
    std::thread([] {
        EXPECT_STREQ(pgz_last_error(), "");
        EXPECT_TRUE(fails(pgz_event_wait(nullptr), PGZ_ERROR_INVALID_ARGUMENT, "'event' is NULL"));
    }).join();

    EXPECT_TRUE(fails(status, PGZ_ERROR_NO_DEVICE, "an abacus"));
}

TEST(CBoundary, NullsAndUnknownConstantsAreRefusedByName) {
    Bitmap pixels = Bitmap::noise({4, 3}, rgba8);
    const CImage image = c_image(pixels);
    pgz_view view = c_view(pixels);
    CImage result;
    const auto refused = [](pgz_status status, std::string_view words) {
        return fails(status, PGZ_ERROR_INVALID_ARGUMENT, words);
    };
    const auto blur = [&](const pgz_argument& argument) {
        return pgz_image_apply_builtin(image, "blur", &argument, 1, result.place());
    };

    EXPECT_TRUE(refused(pgz_image_from_view(nullptr, result.place()), "'pixels' is NULL"));
    EXPECT_TRUE(refused(pgz_image_from_view(&view, nullptr), "the new handle is NULL"));
    EXPECT_TRUE(
        refused(pgz_image_apply_builtin(image, "blur", nullptr, 1, result.place()), "'arguments'"));
    EXPECT_TRUE(refused(blur(pgz_arg_number(nullptr, 1)), "name"));
    EXPECT_TRUE(refused(blur(pgz_arg_image("sigma", nullptr)), "'sigma' is NULL"));
    EXPECT_TRUE(refused(blur(pgz_arg_local_memory("sigma", 1)), "that a filter takes"));
    const pgz_render_options options{.struct_size = sizeof options, .policy = 7};
    EXPECT_TRUE(refused(pgz_image_render(image, &view, &options), "7 is not a valid 'policy'"));
    for (const pgz_format format :
         {0U, +PGZ_RGBA + 0U, +PGZ_U8 + 0U, 0x105U, 0x7104U, 0x80000104U}) {
        view.format = format;
        EXPECT_TRUE(refused(pgz_image_from_view(&view, result.place()), "the format 0x")) << format;
    }
    EXPECT_EQ(pgz_image_ref(nullptr), nullptr);
    pgz_image_unref(nullptr);
}

TEST(CBoundary, NoExceptionEscapes) {
    const auto visit = [](void* /*user*/, const char* /*name*/) { throw std::logic_error("mine"); };

    EXPECT_TRUE(fails(pgz_visit_builtin_filters(visit, nullptr), PGZ_ERROR_INTERNAL, "mine"));
}

template <class Struct>
struct OfLaterRelease {
    Struct known{.struct_size = sizeof(OfLaterRelease)};
    std::uint64_t later_field = 1;
};

TEST(CBoundary, AStructOfALaterReleaseIsReadUnlessItUsesALaterField) {
    Bitmap pixels = Bitmap::noise({4, 3}, rgba8);
    const CImage image = c_image(pixels);
    const pgz_view view = c_view(pixels);
    auto* report = reinterpret_cast<pgz_report*>(&errno);
    OfLaterRelease<pgz_render_options> options;
    options.known.report = &report;

    EXPECT_TRUE(
        fails(pgz_image_render(image, &view, &options.known), PGZ_ERROR_UNSUPPORTED, "lacks"));
    EXPECT_EQ(report, nullptr);
    options.later_field = 0;
    EXPECT_OK(pgz_image_render(image, &view, &options.known));
    EXPECT_NE(report, nullptr);
    pgz_report_unref(report);
}

TEST(CBoundary, AStructOfALaterReleaseIsFilledAndAnImpossibleSizeRefused) {
    Bitmap pixels = Bitmap::noise({4, 3}, rgba8);
    const CImage image = c_image(pixels);
    OfLaterRelease<pgz_image_info> info;
    pgz_image_info of_a_pointers_size{.struct_size = sizeof(void*)};

    EXPECT_OK(pgz_image_get_info(image, &info.known));

    EXPECT_EQ(info.known.height, 3);
    EXPECT_EQ(info.known.format, PGZ_RGBA8);
    EXPECT_EQ(info.later_field, 0);
    EXPECT_TRUE(fails(pgz_image_get_info(image, &of_a_pointers_size), PGZ_ERROR_INVALID_ARGUMENT,
                      "struct_size"));
}

TEST(CBoundary, ACallbacksStateIsDestroyedWithTheLastImageThatNeedsItOrOnFailure) {
    int destroyed = 0;
    const auto destroy = [](void* count) { ++*static_cast<int*>(count); };
    const auto draw = [](void*, const pgz_region*, const pgz_view*) { return true; };
    pgz_image* source = nullptr;
    EXPECT_OK(pgz_image_from_callback(4, 3, PGZ_GREY8, draw, &destroyed, destroy, &source));
    {
        const CImage blurred = c_apply(source, "blur", {});
        pgz_image_unref(pgz_image_ref(source));
        pgz_image_unref(source);
        EXPECT_EQ(destroyed, 0);
    }
    EXPECT_EQ(destroyed, 1);

    EXPECT_NE(pgz_image_from_callback(-4, 3, PGZ_GREY8, draw, &destroyed, destroy, &source),
              PGZ_OK);
    EXPECT_EQ(destroyed, 2);
}

TEST(CBoundary, ListsNoMoreDevicesThanTheCapacity) {
    const std::vector<Device> all = Device::all();
    std::array<pgz_device*, 2> devices{};
    std::size_t count = 0;
    pgz_device_info info{.struct_size = sizeof info};

    EXPECT_OK(pgz_device_select(nullptr, devices.data(), 1, &count));
    EXPECT_OK(pgz_device_get_info(devices[0], &info));

    EXPECT_EQ(count, all.size());
    EXPECT_EQ(devices[1], nullptr);
    EXPECT_EQ(info.id, all[0].info().id);
    EXPECT_EQ(info.max_allocation, all[0].info().limits.max_allocation);
    EXPECT_EQ(info.subgroup_size, all[0].info().limits.subgroup_size);
    pgz_device_unref(devices[0]);
}

TEST(CBoundary, DescribesFiltersAndTheirParameters) {
    std::set<std::string> names;
    const auto note = [](void* set, const char* name) {
        static_cast<std::set<std::string>*>(set)->insert(name);
    };
    CFilter filter;
    pgz_filter_info info{.struct_size = sizeof info};
    pgz_filter_parameter parameter{.struct_size = sizeof parameter};

    EXPECT_OK(pgz_visit_builtin_filters(note, &names));
    EXPECT_OK(
        pgz_filter_from_source("#pragma choices(way, up, down)\nuniform int way = 1;\n"
                               "vec4 mainColor(vec4 a, vec4 b) { return way == 0 ? a : b; }",
                               nullptr, filter.place()));
    EXPECT_OK(pgz_filter_get_info(filter, &info));
    EXPECT_OK(pgz_filter_get_parameter(filter, 0, &parameter));

    EXPECT_TRUE(names.contains("blur"));
    ASSERT_EQ(info.input_count, 2);
    EXPECT_STREQ(info.inputs[1], "b");
    ASSERT_EQ(parameter.choice_count, 2);
    EXPECT_STREQ(parameter.choices[1], "down");
    EXPECT_EQ(parameter.defaults[0], 1);
    EXPECT_TRUE(fails(pgz_filter_get_parameter(filter, 1, &parameter), PGZ_ERROR_INVALID_ARGUMENT,
                      "the count is 1"));
}

}  // namespace
}  // namespace polyglaze::test

// Image graphs through the C API.

#include <array>
#include <cstring>

#include "support.hpp"

namespace polyglaze::test {
namespace {

class CImages : public CDeviceTest {
protected:
    static constexpr Size size{37, 21};

    /// Checks that the device did the work.
    Bitmap render(const pgz_image* image, const PixelFormat& format = rgba8,
                  pgz_format code = PGZ_RGBA8) {
        Bitmap result(size, format);
        const pgz_view view = c_view(result, code);
        Owned<pgz_report, pgz_report_unref> report;
        pgz_render_options reporting = options;
        reporting.report = report.place();
        CDevice worker;
        std::size_t count = 0;
        EXPECT_OK(pgz_image_render(image, &view, &reporting));
        EXPECT_OK(pgz_report_get_devices(report, worker.place(), 1, &count));
        EXPECT_TRUE(count == 1 && pgz_device_equal(worker, device));
        return result;
    }

    Bitmap photo = Bitmap::noise(size, rgba8, 1, {.row = std::int64_t{-4} * (size.width + 3)});
    CImage blurred = c_apply(c_image(photo), "blur", {pgz_arg_number("sigma", 0.6)});
    Picture expected = reference::blur(reference::decode(photo), 0.6);
    pgz_render_options options{
        .struct_size = sizeof options, .devices = device.place(), .device_count = 1};
};

TEST_P(CImages, TakeAColorSpaceForASourceAndForAResult) {
    Owned<pgz_color_space, pgz_color_space_unref> coded;
    Owned<pgz_color_space, pgz_color_space_unref> p3;
    const void* profile = nullptr;
    std::size_t bytes = 0;
    EXPECT_OK(pgz_color_space_from_cicp(12, 13, coded.place()));
    EXPECT_OK(pgz_color_space_get_icc(coded, 3, &profile, &bytes));
    EXPECT_OK(pgz_color_space_from_icc(profile, bytes, p3.place()));

    Bitmap wide = Bitmap::noise(
        size, {SampleType::u8, 4, ChannelOrder::rgb, Encoding{Curve::srgb, Primaries::display_p3}});
    pgz_view view = c_view(wide);
    view.color_space = p3;
    CImage image;
    EXPECT_OK(pgz_image_from_view(&view, image.place()));
    EXPECT_TRUE(matches(render(image), reference::decode(wide)));

    Owned<pgz_color_space, pgz_color_space_unref> of_result;
    CImage kept;
    std::array<std::int32_t, 2> codes{};
    options.color_space = p3;
    EXPECT_OK(pgz_image_render_to_device(c_image(photo), PGZ_RGBA8, &options, kept.place()));
    EXPECT_OK(pgz_image_get_color_space(kept, of_result.place()));
    EXPECT_OK(pgz_color_space_get_cicp(of_result, codes.data(), &codes[1]));
    EXPECT_EQ(codes, (std::array{12, 13}));
}

TEST_P(CImages, KeepSignedSamplesAndTheirLastBand) {
    const std::array<std::int16_t, 4> flow{3, -2, -1000, 0};
    std::array<std::int16_t, 4> doubled{};
    const pgz_view source = pgz_view_of(flow.data(), 2, 1, PGZ_GREY_ALPHA | PGZ_I16);
    const pgz_view destination = pgz_view_of(doubled.data(), 2, 1, source.format);
    CImage image;
    EXPECT_OK(pgz_image_from_view(&source, image.place()));
    EXPECT_OK(pgz_image_render(c_apply(image, "exposure", {pgz_arg_number("stops", 1)}),
                               &destination, &options));
    EXPECT_EQ(doubled, (std::array<std::int16_t, 4>{6, -4, -2000, 0}));
}

TEST_P(CImages, TakeEachKindOfArgument) {
    CFilter filter;
    EXPECT_OK(pgz_filter_from_source(R"(
        #pragma choices(pick, first, second)
        uniform int pick;
        uniform vec2 gains;
        vec4 mainColor(vec4 a, vec4 b) { return pick == pick_second ? b * gains.yyyx : a; }
    )",
                                     "pick", filter.place()));
    const std::array gains{1.0, 0.5};
    const std::array arguments{pgz_arg_choice("pick", "second"), pgz_arg_image("b", blurred),
                               pgz_arg_numbers("gains", gains.data(), gains.size())};
    CImage picked;

    EXPECT_OK(pgz_image_apply(c_image(photo), filter, arguments.data(), arguments.size(),
                              picked.place()));

    EXPECT_TRUE(matches(render(picked), reference::exposure(expected, -1)));
}

TEST_P(CImages, FormatsMeanWhatTheirBitsSay) {
    const PixelFormat format{SampleType::u16, 4, ChannelOrder::bgr,
                             Encoding{Curve::linear, Primaries::display_p3, Alpha::premultiplied}};
    const pgz_format code =
        PGZ_BGRA | PGZ_U16 | PGZ_CURVE_LINEAR | PGZ_PRIMARIES_DISPLAY_P3 | PGZ_PREMULTIPLIED;
    pgz_image_info info{.struct_size = sizeof info};

    Bitmap stored = render(blurred, format, code);
    EXPECT_OK(pgz_image_get_info(c_image(stored, code), &info));

    EXPECT_TRUE(matches(stored, expected));
    EXPECT_EQ(info.format, code);
}

TEST_P(CImages, StayOnTheDeviceAndGiveStatistics) {
    CImage kept;
    std::array<pgz_statistics, 4> channels{};
    std::array<std::uint64_t, 8> histograms{};

    EXPECT_OK(pgz_image_render_to_device(blurred, PGZ_RGBA8, &options, kept.place()));
    EXPECT_OK(pgz_image_wait(kept));
    EXPECT_OK(
        pgz_image_statistics(kept, PGZ_RGBA8, 2, &options, channels.data(), histograms.data()));

    const Bitmap result = render(kept);
    const ChannelStatistics alpha = reference::statistics(result, 3, 2);
    EXPECT_TRUE(matches(result, expected));
    EXPECT_NEAR(channels[3].mean, alpha.mean, 1e-9);
    EXPECT_EQ(histograms[7], alpha.histogram[1]);
}

// So short a time allows only the default schedule, which is always timed.
TEST_P(CImages, AreTunedOnTheirDevice) {
    Owned<pgz_tuning, pgz_tuning_unref> tuning;
    pgz_tuning_info info{.struct_size = sizeof info};
    CDevice tuned;

    EXPECT_OK(pgz_image_tune(blurred, PGZ_RGBA8, 1e-9, &options, tuning.place()));
    EXPECT_OK(pgz_tuning_get_info(tuning, &info));
    EXPECT_OK(pgz_tuning_get_device(tuning, tuned.place()));

    EXPECT_TRUE(pgz_device_equal(tuned, device));
    EXPECT_GT(info.default_seconds, 0);
    EXPECT_EQ(info.best_seconds, info.default_seconds);
    EXPECT_STREQ(info.changes, "");
    EXPECT_EQ(pgz_image_tune(blurred, PGZ_RGBA8, -1, &options, nullptr),
              PGZ_ERROR_INVALID_ARGUMENT);
}

TEST_P(CImages, PassThroughCallbacksAndPinnedMemory) {
    Bitmap packed = Bitmap::noise(size, rgba8);
    Owned<pgz_pinned_image, pgz_pinned_image_unref> pinned;
    pgz_view result{.struct_size = sizeof result};
    const auto supply = [](void* from, const pgz_region* region, const pgz_view* view) {
        std::memcpy(view->data, static_cast<char*>(from) + region->y * view->row_stride,
                    region->height * view->row_stride);
        return true;
    };
    const auto keep = [](void* to, const pgz_region* region, const pgz_view* view) {
        std::memcpy(static_cast<char*>(to) + region->y * view->row_stride, view->data,
                    region->height * view->row_stride);
        return true;
    };
    CImage source;
    options.max_tile_edge = 16;

    EXPECT_OK(pgz_pinned_image_new(device, size.width, size.height, PGZ_RGBA8, pinned.place()));
    EXPECT_OK(pgz_pinned_image_get_view(pinned, &result));
    EXPECT_OK(pgz_image_from_callback(size.width, size.height, PGZ_RGBA8, supply,
                                      packed.view().data, nullptr, source.place()));
    EXPECT_OK(pgz_image_render_to_callback(source, PGZ_RGBA8, keep, result.data, &options));

    EXPECT_EQ(std::memcmp(result.data, packed.view().data, size.height * result.row_stride), 0);
}

TEST_P(CImages, ACheckFindsAReadBeyondTheReach) {
    Bitmap result(size, rgba8);
    const pgz_view destination = c_view(result);
    CFilter filter;
    CImage image;
    EXPECT_OK(pgz_filter_from_source(R"(#pragma input(src, 0)
        vec4 mainPixel(ivec2 p) { return src(p + int(src(p).r < 2.0)); })",
                                     "mine", filter.place()));
    EXPECT_OK(pgz_image_apply(c_image(photo), filter, nullptr, 0, image.place()));

    EXPECT_OK(pgz_image_render(image, &destination, &options));
    options.checks = PGZ_CHECK_REACH;
    EXPECT_TRUE(fails(pgz_image_render(image, &destination, &options), PGZ_ERROR_INVALID_FILTER,
                      "offset (1, 1)"));
    options.checks = 2;
    EXPECT_TRUE(fails(pgz_image_render(image, &destination, &options), PGZ_ERROR_INVALID_ARGUMENT,
                      "'checks'"));
}

TEST_P(CImages, ACallbackThatReturnsFalseCancels) {
    const pgz_view view = c_view(photo);
    const auto refuse = [](void*, const pgz_region*, const pgz_view*) { return false; };

    EXPECT_TRUE(fails(pgz_image_render_to_callback(blurred, PGZ_RGBA8, refuse, nullptr, &options),
                      PGZ_ERROR_CANCELLED, "'sink'"));
    options.progress = [](void* /*user*/, double /*share*/) { return false; };
    EXPECT_TRUE(
        fails(pgz_image_render(blurred, &view, &options), PGZ_ERROR_CANCELLED, "'progress'"));
}

TEST_P(CImages, APartIsRenderedFromTheRegionThatItNeeds) {
    const CImage whole = c_image(photo);
    const pgz_argument sigma = pgz_arg_number("sigma", 0.6);
    const pgz_region corner{30, 0, 7, 2};
    pgz_region needed{};
    EXPECT_OK(
        pgz_image_get_region_needed(c_apply(whole, "blur", {sigma}), whole, &corner, &needed));
    ASSERT_EQ((Region{needed.x, needed.y, needed.width, needed.height}), (Region{28, 0, 9, 4}));
    pgz_view part = c_view(photo);
    part.data = &photo.storage()[photo.offset(28, 0, 0)];
    part.width = needed.width;
    part.height = needed.height;
    CImage partial;
    Bitmap result({7, 2}, rgba8);
    const pgz_view view = c_view(result);

    EXPECT_OK(
        pgz_image_from_part(size.width, size.height, &part, needed.x, needed.y, partial.place()));
    EXPECT_OK(pgz_image_render_part(c_apply(partial, "blur", {sigma}), &view, corner.x, corner.y,
                                    &options));

    EXPECT_TRUE(
        matches(result, Picture({7, 2}, [&](int x, int y) { return expected.at(30 + x, y); })));
}

POLYGLAZE_DEVICE_SUITE(CImages);

}  // namespace
}  // namespace polyglaze::test

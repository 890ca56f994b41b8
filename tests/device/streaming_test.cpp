// Images that are never whole in memory (callbacks, paging and spilling), and stopping a render.

#include <cstring>
#include <exception>
#include <utility>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

/// Copies a bitmap's rows to or from callbacks, and checks that they come in order.
class Rows {
public:
    explicit Rows(Bitmap& bitmap) : bitmap_(bitmap) {}

    std::int64_t done() const { return done_; }

    Image source() {
        return Image::from_callback(bitmap_.size().width, bitmap_.size().height, bitmap_.format(),
                                    [this](const Region& region, const ImageView& view) {
                                        std::memcpy(view.data, next(region),
                                                    view.strides.row * view.height);
                                    });
    }

    RegionSink sink() {
        return [this](const Region& region, const ConstImageView& view) {
            std::memcpy(next(region), view.data, view.strides.row * view.height);
        };
    }

private:
    std::uint8_t* next(const Region& region) {
        EXPECT_EQ(region.x, 0);
        EXPECT_EQ(region.width, bitmap_.size().width);
        EXPECT_EQ(region.y, std::exchange(done_, done_ + region.height));
        return &bitmap_.storage()[bitmap_.offset(0, static_cast<int>(region.y), 0)];
    }

    Bitmap& bitmap_;
    std::int64_t done_ = 0;
};

class Streaming : public DeviceTest {
protected:
    static bool can_page() { return GetParam().info().api != "gl-fragment"; }
};
POLYGLAZE_DEVICE_SUITE(Streaming);

/// A filter that reads both a row and a column of its source for each row of its result.
Filter crossing() {
    return Filter::from_source(R"(
        #pragma input(src)
        #pragma input(near, 1)
        vec4 mainPixel(ivec2 p) {
            ivec2 led = ivec2(src(p.yx).rg * 40.0) + src_size - p;
            return 0.5 * src(led) + 0.5 * near(p + 1);
        })");
}

TEST_P(Streaming, CallbacksGiveTheSameBytes) {
    Bitmap source = Bitmap::noise({1000, 300}, rgba32f);
    const Filter shift = Filter::from_source(R"(
        #pragma input(src, 3)
        vec4 mainPixel(ivec2 p) { return src(p + 3) - src(p - 3); })");
    const Bitmap expected = render(source.image().apply(shift), rgba32f);
    Bitmap result(source.size(), rgba32f);
    Rows in(source);
    Rows out(result);
    in.source().apply(shift).render_to_callback(rgba32f, out.sink(),
                                                on_device({.max_tile_edge = 99}));
    EXPECT_TRUE(same_bytes(result, expected));
    EXPECT_EQ(in.done(), 300);
    EXPECT_EQ(out.done(), 300);
}

TEST_P(Streaming, ASourceIsReadOnceThoughSeveralPhasesNeedIt) {
    Bitmap source = Bitmap::noise({150, 130}, rgba8);
    const auto graph = [](const Image& image) {
        return image.apply("exposure").apply(crossing(), {{"near", image}});
    };
    Rows in(source);
    EXPECT_TRUE(
        same_bytes(render(graph(in.source()), rgba8), render(graph(source.image()), rgba8)));
    EXPECT_EQ(in.done(), 130);
}

TEST_P(Streaming, ASourceStreamsBesideATableThatIsReadAnywhere) {
    Bitmap source = Bitmap::noise({701, 650}, rgb8);
    Bitmap table = Bitmap::noise({16, 1}, rgb8);
    const Filter look_up = Filter::from_source(R"(
        #pragma input(src, 0)
        #pragma input(table)
        vec4 mainPixel(ivec2 p) { return table(ivec2(src(p).r * 16.0, 0)); })");
    const Bitmap expected = render(source.image().apply(look_up, {{"table", table.image()}}), rgb8);
    Rows in(source);
    Rows table_in(table);
    const Image streamed = in.source().apply(look_up, {{"table", table_in.source()}});
    EXPECT_TRUE(same_bytes(render(streamed, rgb8, {.memory_limit = 1 << 20}), expected));
    EXPECT_EQ(report().explanation.find("spilled"), std::string::npos) << report().explanation;
}

TEST_P(Streaming, WhatIsReadAnywhereIsPagedWhenItDoesNotFit) {
    Bitmap source = Bitmap::noise({701, 650}, rgb8);
    const auto graph = [](const Image& image) {
        return image.apply(crossing(), {{"near", image}});
    };
    const RenderOptions tight{.memory_limit = 1 << 20};
    if (!can_page()) {
        EXPECT_TRUE(raises([&] { render(graph(source.image()), rgb8, tight); },
                           {ErrorCode::limit_exceeded}, {"701x650"}));
        return;
    }
    const Bitmap expected = render(graph(source.image()), rgb8);
    EXPECT_TRUE(same_bytes(render(graph(source.image()), rgb8, tight), expected));
    EXPECT_NE(report().explanation.find("in pages"), std::string::npos) << report().explanation;

    Rows in(source);
    EXPECT_TRUE(same_bytes(render(graph(in.source()), rgb8, tight), expected));
    EXPECT_NE(report().explanation.find("spilled"), std::string::npos) << report().explanation;
}

/// The exception that `action` raises, or null.
std::exception_ptr exception_from(const std::function<void()>& action) {
    try {
        action();
    } catch (...) {
        return std::current_exception();
    }
    return nullptr;
}

TEST_P(Streaming, AnExceptionFromACallbackReachesTheCallerAsItIs) {
    const std::exception_ptr mine =
        std::make_exception_ptr(Error(ErrorCode::out_of_memory, "mine"));
    const auto is_mine = [&](const auto& action) { return exception_from(action) == mine; };
    const Image failing =
        Image::from_callback(300, 3000, rgba8, [&](const Region& region, auto& view) {
            std::memset(view.data, 0, view.strides.row * view.height);
            if (region.y > 0) {
                std::rethrow_exception(mine);
            }
        });
    const Bitmap source = Bitmap::noise({100, 100}, rgba8);
    EXPECT_TRUE(is_mine([&] { render(failing, rgba8, {.max_tile_edge = 300}); }));
    EXPECT_TRUE(is_mine([&] {
        source.image().render_to_callback(
            rgba8, [&](auto&, auto&) { std::rethrow_exception(mine); }, on_device());
    }));
    EXPECT_TRUE(same_bytes(render(source.image(), rgba8), source));
}

TEST_P(Streaming, ADevicesErrorFromACallbackIsNotTakenForTheRendersOwn) {
    const Bitmap source = Bitmap::noise({100, 100}, rgba8);
    const Image lost = source.image().render_to_device(rgba8, on_device());
    GetParam().release();
    const std::exception_ptr loss = exception_from([&] { lost.native_view(); });
    ASSERT_TRUE(loss);

    const auto fail = [&](auto&&...) { std::rethrow_exception(loss); };
    const auto into_sink = [&] { source.image().render_to_callback(rgba8, fail, on_device()); };
    const auto from_source = [&] { render(Image::from_callback(9, 9, rgba8, fail), rgba8); };
    const auto with_progress = [&] { render(source.image(), rgba8, {.progress = fail}); };
    EXPECT_TRUE(exception_from(into_sink) == loss);
    EXPECT_TRUE(exception_from(from_source) == loss);
    EXPECT_TRUE(exception_from(with_progress) == loss);
}

TEST_P(Streaming, ARenderOfAnyLengthStopsWhenAsked) {
    const Image endless =
        Image::from_callback(1000, 1 << 24, rgba8, [](auto&, const ImageView& view) {
            std::memset(view.data, 0, view.strides.row * view.height);
        });
    std::stop_source stop;
    const RenderOptions options{.progress = [&](double) { stop.request_stop(); },
                                .stop = stop.get_token()};
    EXPECT_TRUE(raises(
        [&] {
            endless.render_to_callback(
                rgba8, [](auto&, auto&) {}, on_device(options));
        },
        {ErrorCode::cancelled}));
}

}  // namespace
}  // namespace polyglaze::test

// Pixels that a device uses in place, and several renders in flight.

#include <sys/mman.h>

#include <cstring>
#include <memory>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

/// Large enough for several strips.
constexpr Size frame_size{1500, 1100};

std::span<const std::uint8_t> pixels_of(const Bitmap& frame) {
    return std::span(frame.bytes())
        .subspan(frame.offset(0, 0, 0), std::size_t{4} * frame_size.width * frame_size.height);
}

Image sharpened(const ConstImageView& pixels) {
    return Image(pixels).apply("unsharp", {{"sigma", 0.5}});
}

class Frames : public DeviceTest {
protected:
    static PinnedImage pinned_copy_of(const Bitmap& bitmap) {
        PinnedImage image(GetParam(), bitmap.size().width, bitmap.size().height);
        std::memcpy(image.view().data, pixels_of(bitmap).data(), pixels_of(bitmap).size());
        return image;
    }

    static bool holds(const PinnedImage& image, const Bitmap& bitmap) {
        return std::memcmp(image.view().data, pixels_of(bitmap).data(), pixels_of(bitmap).size()) ==
               0;
    }

    Bitmap source = Bitmap::noise(frame_size, rgba8);
};
POLYGLAZE_DEVICE_SUITE(Frames);

TEST_P(Frames, PinnedImagesGiveTheSameBytesAndOutliveTheDevice) {
    const Bitmap expected = render(sharpened(source.view()), rgba8, {.max_tile_edge = 1000});
    const PinnedImage in = pinned_copy_of(source);
    const PinnedImage out = pinned_copy_of(source);
    render_into(sharpened(in.view()), out.view());
    EXPECT_TRUE(holds(out, expected));
    GetParam().release();
    EXPECT_TRUE(holds(in, source));
    render_into(sharpened(in.view()), in.view());
    EXPECT_TRUE(holds(in, expected));
}

TEST_P(Frames, ASourceIsOnlyReadAndOnlyDuringTheCall) {
    const std::size_t bytes = pixels_of(source).size();
    const auto unmap = [bytes](void* pages) { munmap(pages, bytes); };
    std::unique_ptr<void, decltype(unmap)> pages(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), unmap);
    std::memcpy(pages.get(), pixels_of(source).data(), bytes);
    ASSERT_EQ(mprotect(pages.get(), bytes, PROT_READ), 0);
    const Image kept = Image({pages.get(), frame_size.width, frame_size.height})
                           .render_to_device(rgba8, on_device());
    pages.reset();
    EXPECT_TRUE(same_bytes(render(kept, rgba8), source));
}

TEST_P(Frames, NothingIsWrittenAfterACancelledRender) {
    const PinnedImage in = pinned_copy_of(source);
    const PinnedImage out = pinned_copy_of(source);
    std::stop_source stopper;
    const RenderOptions options{.progress = [&](double) { stopper.request_stop(); },
                                .stop = stopper.get_token()};
    EXPECT_TRUE(raises([&] { render_into(sharpened(in.view()), out.view(), options); },
                       {ErrorCode::cancelled}));
    std::memcpy(out.view().data, pixels_of(source).data(), pixels_of(source).size());
    GetParam().release();  // `release` waits for all the device's work.
    EXPECT_TRUE(holds(out, source));
}

TEST_P(Frames, SeveralAreInFlightAndEachKeepsItsOwnError) {
    const Bitmap input = Bitmap::noise({70, 50}, rgba8);
    std::vector<Bitmap> results(3, Bitmap(input.size(), rgba8));
    results[1] = Bitmap({70, 49}, rgba8);
    std::vector<std::future<void>> renders;
    for (Bitmap& result : results) {
        const Image image = input.image().apply("exposure", {{"stops", renders.size()}});
        renders.push_back(image.render_async(result.view(), on_device()));
    }
    EXPECT_TRUE(raises([&] { renders[1].get(); }, {ErrorCode::invalid_argument}, {"70x49"}));
    for (const int frame : {2, 0}) {
        renders[frame].get();
        EXPECT_TRUE(matches(results[frame], reference::exposure(reference::decode(input), frame)));
    }
}

}  // namespace
}  // namespace polyglaze::test

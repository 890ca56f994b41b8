// Animations and further images in GIF, WebP, AVIF, HEIF, JPEG XL, PNG and JPEG.

#include <gif_lib.h>

#include <array>
#include <memory>

#include "photo_support.hpp"

namespace cli_test {
namespace {

using namespace std::string_literals;

using PhotoFrames = PhotoTest;

/// A square of 16x16 with a palette of its own, in which every pixel has another color.
struct GifSquare {
    int left;
    int disposal = DISPOSE_DO_NOT;
    int transparent_index = NO_TRANSPARENT_COLOR;
};

/// The canvas is 32x16, and each frame lasts 50 ms.
void write_gif(const char* name, const std::vector<GifSquare>& squares) {
    const auto close = [](GifFileType* gif) { EGifCloseFile(gif, nullptr); };
    const std::unique_ptr<GifFileType, decltype(close)> gif(EGifOpenFileName(name, false, nullptr));
    EGifSetGifVersion(gif.get(), true);
    EGifPutScreenDesc(gif.get(), 32, 16, 8, 0, nullptr);
    GifByteType blue = 0;
    for (const GifSquare& square : squares) {
        blue += 20;
        std::array<GifColorType, 256> colors{};
        std::array<GifPixelType, 256> indexes{};
        for (int i = 0; i < 256; ++i) {
            indexes[i] = i;
            colors[i] = {indexes[i], static_cast<GifByteType>(i * 7), blue};
        }
        const GraphicsControlBlock control{square.disposal, false, 5, square.transparent_index};
        std::array<GifByteType, 4> block{};
        EGifGCBToExtension(&control, block.data());
        EGifPutExtension(gif.get(), GRAPHICS_EXT_FUNC_CODE, block.size(), block.data());
        const ColorMapObject palette{256, 8, false, colors.data()};
        EGifPutImageDesc(gif.get(), square.left, 0, 16, 16, false, &palette);
        ASSERT_EQ(EGifPutLine(gif.get(), indexes.data(), indexes.size()), GIF_OK);
    }
}

/// All frames as libvips composites them, stacked vertically.
VImage all_frames(const std::string& name) {
    return VImage::new_from_file((name + "[n=-1]").c_str()).copy_memory();
}

/// The image without the colors under its transparent pixels.
VImage visible_part(const VImage& rgba) {
    return rgba & rgba[3];
}

/// A JPEG file with a second picture of some type, as the Multi-Picture Format has it.
std::string with_second_picture(const VImage& first, const std::string& second,
                                std::uint32_t type) {
    const auto file_with = [&](std::uint32_t offset) {
        const std::string directory =
            big_endian(1, 2) + "\xB0\x02\0\7"s + big_endian(32) + big_endian(26) + big_endian(0);
        const std::string entries = big_endian(0x030000) + std::string(12, '\0') +
                                    big_endian(type) + big_endian(second.size()) +
                                    big_endian(offset) + big_endian(0);
        return jpeg_with(first,
                         jpeg_segment('\xE2', "MPF\0MM\0*\0\0\0\x08"s + directory + entries));
    };
    constexpr std::size_t start_of_index = 10;
    return file_with(file_with(0).size() - start_of_index) + second;
}

TEST_F(PhotoFrames, AnAnimationKeepsItsFramesAndTheirDurations) {
    const VImage original =
        all_frames(case_file("three-frames.gif")).extract_band(0, VImage::option()->set("n", 3));
    for (const std::string name : {"a.gif", "a.webp", "a.avif", "a.jxl"}) {
        SCOPED_TRACE(name);
        write(case_file("three-frames.gif"), name, name == "a.gif" ? Words{} : Words{"--lossless"});
        write(name, "out.gif");
        const VImage result = all_frames("out.gif");
        EXPECT_TRUE(same_image(result, original));
        EXPECT_EQ(result.get_array_int("delay"), original.get_array_int("delay"));
        EXPECT_EQ(result.get_int("loop"), original.get_int("loop"));
    }
    EXPECT_TRUE(same_image(all_frames("a.webp"), original));
}

TEST_F(PhotoFrames, TheNumberOfPlaysAndFramesThatAreAlikeAreKept) {
    write_gif("once.gif", {{0}, {16}, {16, DISPOSE_DO_NOT, 0}});
    write("once.gif", "once.webp");
    EXPECT_EQ(all_frames("once.webp").get_int("loop"), 1);

    // The count follows the chunk's name, its size and the background color.
    std::string file = read_file("once.webp");
    write_file("thrice.webp", file.replace(file.find("ANIM") + 12, 2, little_endian(3, 2)));
    for (const std::string name : {"a.gif", "a.jxl"}) {
        write("thrice.webp", name, {"crop", "x=0", "width=8"});
        write(name, "out.webp");
        const VImage result = all_frames("out.webp");
        EXPECT_EQ(result.get_int("loop"), 3) << name;
        EXPECT_EQ(result.get_array_int("delay"), (std::vector{50, 50, 50})) << name;
    }
}

TEST_F(PhotoFrames, ACopyOfAGifIsExactWithMoreColorsThanAPalette) {
    write_gif("in.gif", {{0, DISPOSE_DO_NOT, 3},
                         {16},
                         {8, DISPOSE_PREVIOUS},
                         {3, DISPOSE_BACKGROUND, 9},
                         {16, DISPOSE_DO_NOT, 0},
                         {1}});
    const VImage original = visible_part(all_frames("in.gif"));
    write("in.gif", "out.gif");
    write("in.gif", "out.webp", {"--lossless"});
    EXPECT_TRUE(same_image(visible_part(all_frames("out.gif")), original));
    EXPECT_TRUE(same_image(visible_part(all_frames("out.webp")), original));

    const VImage frame = visible_part(run("in.gif", "out.png", {"--page", "4"}));
    EXPECT_TRUE(same_image(frame, original.crop(0, 4 * 16, 32, 16)));
}

TEST_F(PhotoFrames, TooManyColorsForAGifAreReducedAndAlphaIsKept) {
    const VImage alpha = noise(64, 64, 1) > 50;
    const VImage image = (noise(64, 64, 3) / 8).cast(VIPS_FORMAT_UCHAR).bandjoin(alpha);
    image.write_to_file("in.png");
    const VImage result = run("in.png", "out.gif");
    EXPECT_TRUE(same_image(result[3], alpha));
    EXPECT_LT((visible_part(result) - visible_part(image)).abs().avg(), 3);
}

TEST_F(PhotoFrames, AGradientIsDitheredInAGif) {
    const VImage xy = VImage::xyz(128, 128);
    const VImage image = (xy * 2).bandjoin(xy[0] + xy[1]).cast(VIPS_FORMAT_UCHAR);
    image.copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB))
        .write_to_file("in.png");
    const VImage error = run("in.png", "out.gif") - image;
    // Without dithering the errors would form bands, which averaging does not remove.
    EXPECT_LT(error.abs().avg(), 6);
    EXPECT_LT(error.shrink(4, 4).abs().avg(), error.abs().avg() / 2);
}

TEST_F(PhotoFrames, AHeifHoldsSeveralImages) {
    const VImage pages = noise(64, 128, 3).copy();
    pages.tiffsave("in.tif", VImage::option()->set("page_height", 64));
    write("in.tif", "a.heic", {"--lossless"});
    write("a.heic", "out.tif");
    EXPECT_TRUE(same_image(all_frames("out.tif"), pages));
}

TEST_F(PhotoFrames, AnAvifCollectionHasPages) {
    const VImage pages =
        one_color({200, 0, 0}).join(one_color({0, 0, 200}), VIPS_DIRECTION_VERTICAL);
    pages.write_to_file("in.avif[page_height=32,Q=95,effort=0]");
    write("in.avif", "out.tif");
    EXPECT_TRUE(same_image(all_frames("out.tif"), pages, 4));
}

TEST_F(PhotoFrames, AnAnimatedPngGivesOnlyItsFirstImageAndOnlyOnRequest) {
    const auto frame_control = [](int sequence) {
        return png_chunk(
            "fcTL", big_endian(sequence) + big_endian(8) + big_endian(8) + std::string(14, '\0'));
    };
    const VImage image = noise(8, 8, 3);
    write_png(image, "in.png", png_chunk("acTL", big_endian(2) + big_endian(0)) + frame_control(0),
              frame_control(1) + png_chunk("fdAT", big_endian(2)));
    expect_refused("in.png", "animated PNG", {"--page", "1"});
    EXPECT_THAT(polyglaze({"run", "in.png", "in.png"}).err, HasSubstr("--page"));
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"--page", "0"}), image));
}

TEST_F(PhotoFrames, TheViewsOfAStereoJpegArePages) {
    constexpr std::uint32_t disparity = 0x020002;
    const VImage right = one_color({30, 30, 30});
    write_file("in.jpg",
               with_second_picture(one_color({90, 90, 90}), jpeg_with(right, ""), disparity));
    EXPECT_THAT(polyglaze({"run", "in.jpg", "out.jpg"}).err, HasSubstr("--page"));
    EXPECT_TRUE(same_image(run("in.jpg", "out.png", {"--page", "1"}), right));
}

TEST_F(PhotoFrames, APhonesPreviewAndGainMapAreNotPages) {
    constexpr std::uint32_t undefined = 0;
    constexpr std::uint32_t large_thumbnail = 0x010001;
    const VImage photo = one_color({90, 90, 90});
    const std::string gain_map_mark = jpeg_segment('\xE2', "urn:iso:std:iso:ts:21496:-1\0"s);
    const std::vector<std::pair<std::string, std::uint32_t>> cases{
        {jpeg_with(photo, ""), large_thumbnail},
        {jpeg_with(photo.crop(0, 0, 8, 8), ""), undefined},
        {jpeg_with(photo, gain_map_mark), undefined}};
    for (const auto& [second, type] : cases) {
        write_file("in.jpg", with_second_picture(photo, second, type));
        EXPECT_TRUE(same_image(run("in.jpg", "out.jpg"), photo, 1));
    }
}

}  // namespace
}  // namespace cli_test

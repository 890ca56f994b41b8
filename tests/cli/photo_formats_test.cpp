// Colour tags, depth, metadata and damage in JPEG, PNG, WebP, GIF, AVIF, HEIF and JPEG XL.

#include <avif/avif.h>

#include <memory>

#include "photo_support.hpp"

namespace cli_test {
namespace {

using namespace std::string_literals;

using PhotoFormats = PhotoTest;
using AvifImage = std::unique_ptr<avifImage, void (*)(avifImage*)>;

AvifImage read_avif(const std::string& name) {
    const std::unique_ptr<avifDecoder, void (*)(avifDecoder*)> decoder(avifDecoderCreate(),
                                                                       avifDecoderDestroy);
    AvifImage image(avifImageCreateEmpty(), avifImageDestroy);
    EXPECT_EQ(avifDecoderReadFile(decoder.get(), image.get(), name.c_str()), AVIF_RESULT_OK)
        << name;
    return image;
}

/// Writes RGBA pixels without loss, after `change` has set some of the image's properties.
void write_avif(const VImage& pixels, const std::string& name,
                const std::function<void(avifImage&)>& change) {
    const AvifImage image(
        avifImageCreate(pixels.width(), pixels.height(), 8, AVIF_PIXEL_FORMAT_YUV444),
        avifImageDestroy);
    image->matrixCoefficients = AVIF_MATRIX_COEFFICIENTS_IDENTITY;
    const VImage copy = pixels.copy_memory();
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, image.get());
    rgb.pixels = copy.get_image()->data;
    rgb.rowBytes = 4 * rgb.width;
    ASSERT_EQ(avifImageRGBToYUV(image.get(), &rgb), AVIF_RESULT_OK);
    change(*image);

    const std::unique_ptr<avifEncoder, void (*)(avifEncoder*)> encoder(avifEncoderCreate(),
                                                                       avifEncoderDestroy);
    encoder->speed = AVIF_SPEED_FASTEST;
    encoder->maxQuantizer = AVIF_QUANTIZER_LOSSLESS;
    encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
    avifRWData file{};
    const std::unique_ptr<avifRWData, void (*)(avifRWData*)> releaser(&file, avifRWDataFree);
    ASSERT_EQ(avifEncoderWrite(encoder.get(), image.get(), &file), AVIF_RESULT_OK);
    write_file(name, {reinterpret_cast<const char*>(file.data), file.size});
}

std::string gama_chunk(double gamma) {
    return png_chunk("gAMA", big_endian(static_cast<std::uint32_t>(100'000 / gamma)));
}

/// Replaces the bytes that lie at some distance from the first place where a file has a mark.
void overwrite(const std::string& name, const std::string& mark, std::size_t distance,
               const std::string& bytes) {
    std::string file = read_file(name);
    write_file(name, file.replace(file.find(mark) + distance, bytes.size(), bytes));
}

TEST_F(PhotoFormats, TenBitPqStaysSo) {
    const VImage original = run(case_file("pq10.avif"), "original.png");
    EXPECT_THAT(read_file("original.png"), HasSubstr("cICP\x09\x10\0\x01"s));
    for (const std::string through : {"a.avif", "a.heic", "a.jxl"}) {
        SCOPED_TRACE(through);
        write(case_file("pq10.avif"), through);
        write(through, "out.avif");
        const AvifImage result = read_avif("out.avif");
        EXPECT_EQ(result->depth, 10);
        EXPECT_EQ(result->colorPrimaries, AVIF_COLOR_PRIMARIES_BT2020);
        EXPECT_EQ(result->transferCharacteristics, AVIF_TRANSFER_CHARACTERISTICS_SMPTE2084);
        EXPECT_TRUE(same_image(run("out.avif", "out.png"), original, 0.02 * 65535));
    }
}

TEST_F(PhotoFormats, TwelveBitsAreKeptWithoutLoss) {
    const VImage levels = (noise(32, 32, 4, VIPS_FORMAT_USHORT) >> 4) * (65535.0 / 4095);
    const VImage image = levels.rint().cast(VIPS_FORMAT_USHORT);
    image.write_to_file("in.png");
    for (const std::string name : {"a.avif", "a.heic", "a.jxl"}) {
        write("in.png", name, {"--depth", "12", "--lossless"});
        write(name, "b" + name);
        EXPECT_TRUE(same_image(run("b" + name, "out.png"), image, 1)) << name;
    }
    EXPECT_EQ(read_avif("ba.avif")->depth, 12);
    EXPECT_THAT(polyglaze({"run", "in.png", "a.avif", "--lossless"}).err, HasSubstr("--depth 12"));
}

TEST_F(PhotoFormats, LosslessFilesStaySoWithTheColourUnderTransparency) {
    const VImage image = noise(33, 35, 3).bandjoin(noise(33, 35, 1) & 0x80);
    image.write_to_file("in.png");
    for (const std::string name : {"a.webp", "a.avif", "a.heic", "a.jxl"}) {
        write("in.png", name, {"--lossless"});
        write(name, name);
        EXPECT_TRUE(same_image(run(name, "out.png"), image)) << name;
    }
    EXPECT_TRUE(same_image(read_image("a.webp"), image));
}

TEST_F(PhotoFormats, GreyAndFloatsStaySo) {
    const std::vector<std::pair<std::string, VImage>> cases{
        {"a.avif", noise(16, 16, 2)},
        {"a.jxl", noise(16, 16, 1)},
        {"a.jxl", noise(16, 16, 3, VIPS_FORMAT_FLOAT)}};
    for (const auto& [name, image] : cases) {
        image.write_to_file("in.tif");
        write("in.tif", name, {"--lossless"});
        EXPECT_TRUE(same_image(run(name, "out.tif"), image)) << name;
    }
}

TEST_F(PhotoFormats, ALinearPngStillDisplaysTheSame) {
    EXPECT_EQ(samples_of(run(case_file("linear-gama.png"), "out.png")), Samples{55});
    EXPECT_THAT(read_file("out.png"), HasSubstr(gama_chunk(1)));
    EXPECT_EQ(samples_of(run("out.png", "shown.png", {"--profile", "srgb"})), Samples{128});
}

TEST_F(PhotoFormats, PngColourChunksHaveTheirPrecedence) {
    const std::string srgb = png_chunk("sRGB", "\0"s);
    const std::string linear = png_chunk("cICP", "\x01\x08\0\x01"s);
    const std::vector<std::pair<std::string, double>> cases{{gama_chunk(1), 79},
                                                            {gama_chunk(2.2), 20},
                                                            {gama_chunk(1) + srgb, 20},
                                                            {srgb + linear, 79}};
    for (const auto& [chunks, shown] : cases) {
        write_png(one_color({20, 20, 20}), "in.png", chunks);
        EXPECT_TRUE(same_image(run("in.png", "out.png", {"--profile", "srgb"}),
                               one_color(Samples(3, shown))));
    }
}

TEST_F(PhotoFormats, AColourKeyBecomesAlpha) {
    write_png(make_image(2, 1, VIPS_FORMAT_UCHAR, {7, 8}), "in.png", png_chunk("tRNS", "\0\7"s));
    EXPECT_EQ(samples_of(run("in.png", "out.png")), (Samples{7, 0, 8, 255}));
}

TEST_F(PhotoFormats, AnInterlacedPngIsRead) {
    const VImage image = noise(37, 35, 4, VIPS_FORMAT_USHORT);
    image.write_to_file("in.png[interlace]");
    EXPECT_TRUE(same_image(run("in.png", "out.png"), image));
}

TEST_F(PhotoFormats, AProfileGoesThroughEveryFormat) {
    const VImage shown = run(case_file("tagged-overlay.png"), "shown.png", {"--profile", "srgb"});
    for (const std::string name : {"a.jpg", "a.webp", "a.avif", "a.heic", "a.jxl", "a.gif"}) {
        write(case_file("tagged-overlay.png"), name);
        EXPECT_TRUE(same_image(run(name, "out.png", {"--profile", "srgb"}), shown, 12)) << name;
    }
}

TEST_F(PhotoFormats, ExifCanMarkAJpegAsAdobeRgb) {
    VImage photo = one_color({100, 150, 100}).copy();
    photo.set("exif-ifd2-ColorSpace", "65535 (Uncalibrated, Short, 1 components, 2 bytes)");
    photo.set("exif-ifd4-InteroperabilityIndex", "R03 (R03, ASCII, 4 components, 4 bytes)");
    photo.write_to_file("in.jpg[Q=100]");
    const VImage shown = one_color({66, 151, 97});
    EXPECT_TRUE(same_image(run("in.jpg", "srgb.jpg", {"--profile", "srgb"}), shown, 3));
    EXPECT_TRUE(same_image(run("srgb.jpg", "again.png", {"--profile", "srgb"}), shown, 3));
}

TEST_F(PhotoFormats, ACmykJpegKeepsItsInks) {
    const VImage inks = one_color({200, 100, 0, 30});
    inks.copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_CMYK))
        .write_to_file("in.jpg[Q=100]");
    const VImage result = run("in.jpg", "out.jpg");
    EXPECT_EQ(result.interpretation(), VIPS_INTERPRETATION_CMYK);
    EXPECT_TRUE(same_image(result, inks, 2));
}

TEST_F(PhotoFormats, ADamagedProfileIsRefusedUnlessRaw) {
    const VImage image = one_color({90, 90, 90});
    write_file("in.jpg", jpeg_with(image, jpeg_segment('\xE2', "ICC_PROFILE\0\1\1nonsense"s)));
    expect_refused("in.jpg", "--raw");
    EXPECT_TRUE(same_image(run("in.jpg", "out.png", {"--raw"}), image));
}

TEST_F(PhotoFormats, AnAvifIsTurnedOnceAndCropped) {
    const VImage image = noise(24, 16, 4);
    write_avif(image, "in.avif", [](avifImage& avif) {
        avif.transformFlags = AVIF_TRANSFORM_CLAP | AVIF_TRANSFORM_IROT | AVIF_TRANSFORM_IMIR;
        avif.clap = {20, 1, 12, 1, 0, 1, 0, 1};
        avif.irot = {1};
        avif.imir = {1};
    });
    const VImage shown = image.crop(2, 2, 20, 12).rot270().fliphor();
    write("in.avif", "copy.avif");
    EXPECT_TRUE(same_image(run("copy.avif", "out.png"), shown));
}

TEST_F(PhotoFormats, APremultipliedAvifIsReadAsSuch) {
    write_avif(one_color({128, 64, 0, 128}), "in.avif",
               [](avifImage& avif) { avif.alphaPremultiplied = AVIF_TRUE; });
    EXPECT_TRUE(same_image(run("in.avif", "out.png"), one_color({255, 128, 0, 128}), 1));
}

TEST_F(PhotoFormats, MonochromeInVideoRangeIsExpandedOrRefused) {
    write_avif(one_color({16, 16, 16, 255}), "in.avif", [](avifImage& avif) {
        avif.yuvFormat = AVIF_PIXEL_FORMAT_YUV400;
        avif.yuvRange = AVIF_RANGE_LIMITED;
        avif.matrixCoefficients = AVIF_MATRIX_COEFFICIENTS_BT601;
    });
    EXPECT_TRUE(same_image(run("in.avif", "out.png"), one_color({0})));

    // With these brands it goes to libheif.
    overwrite("in.avif", "avif", 0, "heic");
    overwrite("in.avif", "avif", 0, "heic");
    expect_refused("in.avif", "video range");
}

TEST_F(PhotoFormats, MetadataGoesThroughEveryFormat) {
    for (const std::string name : {"a.jpg", "a.png", "a.webp", "a.avif", "a.heic", "a.jxl"}) {
        SCOPED_TRACE(name);
        write(case_file("camera.jpg"), name);
        const VImage result = run(name, "out.jpg");
        EXPECT_THAT(result.get_string("exif-ifd0-Copyright"), HasSubstr("example copyright"));
        EXPECT_THAT(read_file("out.jpg"), HasSubstr("example rights"));
        EXPECT_THAT(read_file("out.jpg"), testing::AnyOf(HasSubstr("\x1C\x02\x19\0\7example"s),
                                                         HasSubstr("<rdf:li>example</rdf:li>")));

        write(case_file("camera.jpg"), name, {"--metadata", "none"});
        EXPECT_THAT(read_file(name), Not(HasSubstr("Exif")));
    }
}

TEST_F(PhotoFormats, ACommentIsFoundAfterThePixelsAndKeptAsUtf8) {
    write_png(noise(8, 8, 3), "in.png", "", png_chunk("tEXt", "Comment\0caf\xE9"s));
    for (const std::string name : {"a.png", "a.jpg", "a.gif"}) {
        write("in.png", name);
        write(name, "out.png");
        EXPECT_THAT(read_file("out.png"), HasSubstr("iTXtComment\0\0\0\0\0caf\xC3\xA9"s)) << name;
    }
}

TEST_F(PhotoFormats, XmpMayBeLongerThanAJpegSegment) {
    const std::string title(150'000, 'x');
    const std::string xmp = R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description rdf:about="" xmlns:a="urn:example:" a:title=")" +
                            title + R"("/></rdf:RDF></x:xmpmeta>)";
    write_png(noise(8, 8, 3), "in.png", png_chunk("iTXt", "XML:com.adobe.xmp\0\0\0\0\0"s + xmp));
    for (const std::string name : {"a.jpg", "a.gif", "a.jxl"}) {
        write("in.png", name);
        write(name, "out.png");
        EXPECT_NE(read_file("out.png").find(title), std::string::npos) << name;
    }
}

TEST_F(PhotoFormats, JpegAndAvifFollowTheirOptions) {
    noise(32, 32, 3).write_to_file("in.png");
    const VImage plain = run("in.png", "out.jpg");
    EXPECT_EQ(plain.get_int("jpeg-multiscan"), 0);
    EXPECT_STREQ(plain.get_string("jpeg-chroma-subsample"), "4:4:4");

    const VImage chosen = run("in.png", "out.jpg", {"--progressive", "--subsampling", "420"});
    EXPECT_EQ(chosen.get_int("jpeg-multiscan"), 1);
    EXPECT_STREQ(chosen.get_string("jpeg-chroma-subsample"), "4:2:0");

    write("in.png", "fine.avif");
    write("in.png", "coarse.avif", {"--quality", "30"});
    EXPECT_EQ(read_avif("fine.avif")->yuvFormat, AVIF_PIXEL_FORMAT_YUV444);
    EXPECT_EQ(read_avif("coarse.avif")->yuvFormat, AVIF_PIXEL_FORMAT_YUV420);
    EXPECT_LT(fs::file_size("coarse.avif"), fs::file_size("fine.avif") / 2);
}

TEST_F(PhotoFormats, AHeaderThatLiesIsRefused) {
    const std::string huge = little_endian(16'000, 2) + little_endian(16'000, 2);
    const std::string one = little_endian(1, 2) + little_endian(1, 2);
    const auto gif = [&](const std::string& frame_size) {
        return "GIF89a" + huge + "\x80\0\0\0\0\0\xFF\xFF\xFF,\0\0\0\0"s + frame_size +
               "\0\2\2D\1\0;"s;
    };
    write_file("frame.gif", gif(huge));
    write_file("screen.gif", gif(one));

    noise(64, 64, 3).write_to_file("in.png");
    for (const std::string name : {"a.png", "a.jpg", "a.avif", "a.heic"}) {
        write("in.png", name);
    }
    write("in.png", "a.webp", {"--lossless"});
    const std::string edge = big_endian(9'000'000);
    overwrite("a.png", "PNG", 7, png_chunk("IHDR", edge + edge + "\x08\2\0\0\0"s));
    overwrite("a.jpg", "\xFF\xC0", 5, big_endian(65'000, 2) + big_endian(65'000, 2));
    overwrite("a.avif", "ispe", 8, big_endian(16'000) + big_endian(16'000));
    overwrite("a.heic", "ispe", 8, big_endian(16'000) + big_endian(16'000));
    overwrite("a.webp", "VP8L", 9, little_endian(15'999 + (15'999 << 14)));
    // A JPEG XL header for 16000x16000 with default settings, and no frame.
    write_file("a.jxl", "\xFF\x0A"s + little_endian(2 << 1 | 15'999 << 3 | 1 << 21 | 3 << 24));

    for (const std::string name : {"frame.gif", "screen.gif", "a.png", "a.jpg", "a.jxl"}) {
        expect_refused(name, "pixel data is missing");
    }
    // A flat image of that size would have no more bytes than these.
    for (const std::string name : {"a.webp", "a.avif", "a.heic"}) {
        expect_refused(name, "damaged");
    }
}

TEST_F(PhotoFormats, OnlyWhatADecoderMustHoldCountsAgainstTheBudget) {
    // The smallest budget is 256 MiB. These declare 16000x16000, and have enough bytes for it.
    const Words limit{"--memory-limit", "256M"};
    noise(500, 500, 3).write_to_file("in.png");
    const std::string size = big_endian(16'000, 2) + big_endian(16'000, 2);
    write("in.png", "plain.jpg", {"--quality", "100"});
    write("in.png", "progressive.jpg", {"--quality", "100", "--progressive"});
    write("in.png", "a.webp", {"--lossless"});
    overwrite("plain.jpg", "\xFF\xC0", 5, size);
    overwrite("progressive.jpg", "\xFF\xC2", 5, size);
    overwrite("a.webp", "VP8L", 9, little_endian(15'999 + (15'999 << 14)));
    overwrite("in.png", "PNG", 7,
              png_chunk("IHDR", big_endian(16'000) + big_endian(16'000) + "\x08\2\0\0\1"s));

    for (const std::string name : {"progressive.jpg", "a.webp", "in.png"}) {
        expect_refused(name, "the budget is 256 MiB", limit);
    }
    expect_refused("plain.jpg", "premature end", limit);
}

TEST_F(PhotoFormats, ATruncatedFileIsRefused) {
    noise(64, 64, 3).write_to_file("in.png");
    for (const std::string name :
         {"a.png", "a.jpg", "a.webp", "a.gif", "a.avif", "a.heic", "a.jxl"}) {
        write("in.png", name);
        fs::resize_file(name, fs::file_size(name) - 30);
        expect_refused(name, "truncated");
    }
}

TEST_F(PhotoFormats, AFailedWriteIsAnError) {
    noise(64, 64, 3).write_to_file("in.png");
    for (const std::string name :
         {"a.png", "a.jpg", "a.webp", "a.gif", "a.avif", "a.heic", "a.jxl"}) {
        write("in.png", name);
        const std::string whole = read_file(name);
        const Outcome outcome = execute({"prlimit", "--fsize=" + std::to_string(whole.size() - 1),
                                         POLYGLAZE_PROGRAM, "run", "in.png", name});
        EXPECT_THAT(outcome.err, HasSubstr("cannot write '" + name + "': File too large"));
        EXPECT_TRUE(read_file(name) == whole) << name;
    }
}

}  // namespace
}  // namespace cli_test

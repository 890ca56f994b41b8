// Color tags, depth and metadata in JPEG, PNG, WebP, GIF, AVIF, HEIF and JPEG XL.

#include <avif/avif.h>

#include <memory>

#include "photo_support.hpp"
#include "pixels.hpp"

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

TEST_F(PhotoFormats, TenBitPqIsKept) {
    const VImage original = run(case_file("pq10.avif"), "original.png");
    EXPECT_THAT(read_file("original.png"), HasSubstr("cICP\x09\x10\0\x01"s));
    for (const std::string through : {"a.avif", "a.heic", "a.jxl"}) {
        SCOPED_TRACE(through);
        write(case_file("pq10.avif"), through, {"--quality", "98"});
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

TEST_F(PhotoFormats, LosslessFilesStayLosslessWithTheColorUnderTransparency) {
    const VImage image = noise(33, 35, 3).bandjoin(noise(33, 35, 1) & 0x80);
    image.write_to_file("in.png");
    for (const std::string name : {"a.webp", "a.avif", "a.heic", "a.jxl"}) {
        write("in.png", name, {"--lossless"});
        write(name, name);
        EXPECT_TRUE(same_image(run(name, "out.png"), image)) << name;
    }
    EXPECT_TRUE(same_image(read_image("a.webp"), image));
}

TEST_F(PhotoFormats, GreyAndFloatsAreKept) {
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

TEST_F(PhotoFormats, PlainDataIsReadBackAsPlainData) {
    const VImage counts = noise(33, 35, 1, VIPS_FORMAT_USHORT);
    counts.write_to_file("in.tif");
    const VImage scaled = run("in.tif", "scaled.png", {"--depth", "8"});
    // Half a step of 12 bits is 8.
    for (const auto& [name, tolerance] : {std::pair{"a.jxl", 0}, {"a.avif", 9}, {"a.heic", 9}}) {
        SCOPED_TRACE(name);
        if (tolerance > 0) {
            EXPECT_THAT(polyglaze({"run", "in.tif", name}).err, HasSubstr("give --depth 12"));
        }
        write("in.tif", name, tolerance > 0 ? Words{"--depth", "12"} : Words{});
        const VImage result = run(name, "out.tif");
        EXPECT_TRUE(same_image(result, counts, tolerance));
        EXPECT_EQ(result.get_typeof(VIPS_META_ICC_NAME), 0);
        EXPECT_TRUE(same_image(run(name, "out.png", {"--depth", "8"}), scaled, 1));
    }
    write("in.tif", "lossy.jxl", {"--quality", "50"});
    EXPECT_LT(fs::file_size("lossy.jxl"), fs::file_size("a.jxl"));
}

TEST_F(PhotoFormats, ALossyJpegXlKeepsItsAlpha) {
    const VImage alpha = noise(32, 32, 1) > 100;
    noise(32, 32, 3).bandjoin(alpha).write_to_file("in.png");
    write("in.png", "a.jxl");
    EXPECT_TRUE(same_image(run("a.jxl", "out.png")[3], alpha));
}

TEST_F(PhotoFormats, GreyGoesThroughAHeif) {
    const VImage grey = noise(32, 32, 1);
    grey.write_to_file("in.png");
    write("in.png", "a.heic", {"--lossless"});
    EXPECT_TRUE(same_image(run("a.heic", "out.png"), grey.bandjoin(grey).bandjoin(grey)));
}

TEST_F(PhotoFormats, APngProfileThatLibpngRejectsIsAppliedAndKept) {
    const VImage tagged = read_image(case_file("tagged-overlay.png"));
    // The profile's rendering intent, which has no bearing on its colors, is out of range.
    const std::string profile = pixels::profile_of(tagged).replace(64, 4, big_endian(1 << 24));
    std::string deflated(compressBound(profile.size()), '\0');
    uLongf size = deflated.size();
    compress(reinterpret_cast<Bytef*>(deflated.data()), &size,
             reinterpret_cast<const Bytef*>(profile.data()), profile.size());
    write_png(tagged, "in.png", png_chunk("iCCP", "a\0\0"s + deflated.substr(0, size)));

    const Words in_srgb{"--profile", "srgb"};
    const VImage shown = run(case_file("tagged-overlay.png"), "shown.png", in_srgb);
    write("in.png", "copy.png");
    EXPECT_TRUE(same_image(run("copy.png", "out.png", in_srgb), shown));
}

TEST_F(PhotoFormats, ALinearPngStillDisplaysTheSame) {
    EXPECT_EQ(samples_of(run(case_file("linear-gama.png"), "out.png")), Samples{55});
    EXPECT_THAT(read_file("out.png"), HasSubstr(gama_chunk(1)));
    EXPECT_EQ(samples_of(run("out.png", "shown.png", {"--profile", "srgb"})), Samples{128});
}

TEST_F(PhotoFormats, PngColorChunksHaveTheirPrecedence) {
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

TEST_F(PhotoFormats, AColorKeyBecomesAlpha) {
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

TEST_F(PhotoFormats, AnAvifIsRotatedOnceAndCropped) {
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

TEST_F(PhotoFormats, APremultipliedAvifIsReadAsPremultiplied) {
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

    // With these brands, the file is read by libheif.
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

}  // namespace
}  // namespace cli_test

// TIFF files, made and checked with libtiff.

#include <tiffio.h>

#include <algorithm>
#include <memory>

#include "support.hpp"

namespace cli_test {
namespace {

using TiffHandle = std::unique_ptr<TIFF, void (*)(TIFF*)>;

template <class Sample>
std::string tiff_bytes(const std::vector<Sample>& samples) {
    return {reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(Sample)};
}

/// A directory, and the decoded bytes of its strips or tiles.
struct TiffPage {
    std::uint32_t width = 1;
    std::uint32_t height = 1;
    std::uint16_t channels = 1;
    std::uint16_t bits = 8;
    std::uint16_t sample_format = SAMPLEFORMAT_UINT;
    std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    std::vector<std::uint16_t> extra_samples;
    std::vector<std::string> blocks;

    bool operator==(const TiffPage& other) const = default;
};

using SetTags = std::function<void(TIFF*)>;

TiffHandle open_tiff(const std::string& path, const char* mode) {
    return {TIFFOpen(path.c_str(), mode), TIFFClose};
}

void add_page(const TiffHandle& file, TiffPage page, const SetTags& set_more = {}) {
    TIFF* const tiff = file.get();
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, page.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, page.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, page.channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, page.bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, page.sample_format);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, page.photometric);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (!page.extra_samples.empty()) {
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(page.extra_samples.size()),
                     page.extra_samples.data());
    }
    if (set_more) {
        set_more(tiff);
    }
    const auto write = TIFFIsTiled(tiff) != 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    std::uint32_t index = 0;
    for (std::string& block : page.blocks) {
        ASSERT_GT(write(tiff, index++, block.data(), std::ssize(block)), 0);
    }
    ASSERT_EQ(TIFFWriteDirectory(tiff), 1);
}

void write_tiff(const std::string& path, const TiffPage& page, const SetTags& set_more = {}) {
    add_page(open_tiff(path, "w"), page, set_more);
}

TiffPage current_page(TIFF* tiff) {
    TiffPage page;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page.height);
    TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &page.channels);
    TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &page.bits);
    TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &page.sample_format);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    page.extra_samples.assign(kinds, kinds + count);
    for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(tiff); ++strip) {
        std::string& bytes = page.blocks.emplace_back(TIFFStripSize(tiff), '\0');
        bytes.resize(TIFFReadEncodedStrip(tiff, strip, bytes.data(), -1));
    }
    return page;
}

std::vector<TiffPage> read_tiff(const std::string& path) {
    const TiffHandle file = open_tiff(path, "rc");
    std::vector<TiffPage> pages{current_page(file.get())};
    while (TIFFReadDirectory(file.get()) == 1) {
        pages.push_back(current_page(file.get()));
    }
    return pages;
}

class Tiff : public CommandLine {
protected:
    /// The pages that the command writes for a file.
    std::vector<TiffPage> converted(const std::string& in, const Words& more = {}) const {
        const Outcome outcome = polyglaze(joined({"run", in, "out.tif"}, more));
        EXPECT_EQ(outcome.err, "");
        return outcome.status == 0 ? read_tiff("out.tif") : std::vector<TiffPage>{};
    }

    void expect_kept(const std::vector<TiffPage>& pages, const char* mode = "w") const {
        TiffHandle file = open_tiff("in.tif", mode);
        for (const TiffPage& page : pages) {
            add_page(file, page);
        }
        file.reset();
        const std::vector<TiffPage> written = converted("in.tif");
        ASSERT_EQ(written.size(), pages.size());
        for (std::size_t index = 0; index < pages.size(); ++index) {
            EXPECT_EQ(written[index], pages[index]) << "page " << index;
        }
    }

    void expect_refused(const std::string& reason, const Words& more = {}) const {
        const Outcome outcome = polyglaze(joined({"run", "in.tif", "refused.tif"}, more));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr(reason));
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome;
        EXPECT_FALSE(fs::exists("refused.tif"));
    }
};

template <class Sample>
TiffPage grey_row(std::uint16_t sample_format, const std::vector<Sample>& samples) {
    return {.width = static_cast<std::uint32_t>(samples.size()),
            .bits = 8 * sizeof(Sample),
            .sample_format = sample_format,
            .blocks = {tiff_bytes(samples)}};
}

TEST_F(Tiff, PagesOfEveryTypeKeepTheirSamples) {
    const std::vector pages{grey_row<std::int8_t>(SAMPLEFORMAT_INT, {-128, -1, 127}),
                            grey_row<std::int16_t>(SAMPLEFORMAT_INT, {-1000, 3000}),
                            grey_row<std::int32_t>(SAMPLEFORMAT_INT, {-2'147'483'647, 16'777'217}),
                            grey_row<std::uint32_t>(SAMPLEFORMAT_UINT, {4'294'967'295, 1}),
                            grey_row<std::uint16_t>(SAMPLEFORMAT_IEEEFP, {0x3C01, 0xFBFF, 0x0001}),
                            grey_row<float>(SAMPLEFORMAT_IEEEFP, {-1e30F, 0.1F}),
                            grey_row<double>(SAMPLEFORMAT_IEEEFP, {1e300, 0.1})};
    expect_kept(pages);
    expect_kept(pages, "w8b");
}

TEST_F(Tiff, OddDepthsAreWrittenBackUnchanged) {
    expect_kept({{.width = 3, .height = 2, .bits = 1, .blocks = {"\xA0\x40"}},
                 {.width = 3, .bits = 4, .blocks = {"\x1F\x70"}},
                 {.width = 3, .bits = 10, .blocks = {"\xFF\xE0\x10\x04"}},
                 {.width = 2, .bits = 12, .blocks = {"\x12\x3F\xFE"}}});
}

TEST_F(Tiff, MinIsWhiteIsKept) {
    expect_kept({{.width = 3, .bits = 1, .photometric = PHOTOMETRIC_MINISWHITE, .blocks = {"\xA0"}},
                 {.bits = 16, .photometric = PHOTOMETRIC_MINISWHITE, .blocks = {"ab"}}});
}

TEST_F(Tiff, OddDepthsAreScaled) {
    EXPECT_THAT(samples_of(run(case_file("twelve-bit.tif"), "out.png")), testing::Each(65535));
    write_tiff("in.tif",
               {.width = 4, .bits = 2, .photometric = PHOTOMETRIC_MINISWHITE, .blocks = {"\x1B"}});
    EXPECT_EQ(samples_of(run("in.tif", "out.png")), (Samples{255, 170, 85, 0}));
}

TEST_F(Tiff, BandsStayBands) {
    const std::string samples = tiff_bytes<std::uint16_t>({5000, 4000, 3000, 0});
    expect_kept({{.channels = 3, .extra_samples = {0, 0}, .blocks = {"abc"}},
                 {.channels = 4, .bits = 16, .extra_samples = {0, 0, 0}, .blocks = {samples}},
                 {.width = 2, .channels = 2, .bits = 16, .extra_samples = {0}, .blocks = {samples}},
                 {.channels = 4,
                  .bits = 16,
                  .photometric = PHOTOMETRIC_RGB,
                  .extra_samples = {0},
                  .blocks = {samples}},
                 {.channels = 4,
                  .bits = 16,
                  .photometric = PHOTOMETRIC_RGB,
                  .extra_samples = {EXTRASAMPLE_UNASSALPHA},
                  .blocks = {samples}}});
}

TEST_F(Tiff, AssociatedAlphaIsDividedOut) {
    const Samples pixel = run(case_file("assoc32.tif"), "out.tif").getpoint(0, 0);
    EXPECT_THAT(pixel, testing::Pointwise(testing::DoubleNear(1e-6), Samples{1, 1, 1, 0.2}));
}

TEST_F(Tiff, RgbaWithNoExtraSamplesTagHasAlpha) {
    write_tiff("in.tif",
               {.channels = 4, .photometric = PHOTOMETRIC_RGB, .blocks = {"\x10\x20\x30\x40"}});
    EXPECT_EQ(samples_of(run("in.tif", "out.png")), (Samples{16, 32, 48, 64}));
}

TEST_F(Tiff, LabKeepsEveryLevel) {
    TiffPage ramp{.width = 256, .channels = 3, .photometric = PHOTOMETRIC_CIELAB, .blocks = {""}};
    for (int level = 0; level < 256; ++level) {
        ramp.blocks[0] +=
            {static_cast<char>(level), static_cast<char>(level), static_cast<char>(~level)};
    }
    const std::string deep = tiff_bytes<std::int16_t>({12345, -32768, 32512, -1, -1, 1});
    expect_kept({ramp,
                 {.width = 2,
                  .channels = 3,
                  .bits = 16,
                  .photometric = PHOTOMETRIC_CIELAB,
                  .blocks = {deep}}});
    EXPECT_EQ(run(case_file("lab.tif"), "out.ppm").getpoint(0, 0), (Samples{255, 255, 255}));
}

TEST_F(Tiff, InksStayInks) {
    expect_kept(
        {{.channels = 4, .photometric = PHOTOMETRIC_SEPARATED, .blocks = {"\x01\xFF\xF0\x02"}}});
    const Samples red = samples_of(run("in.tif", "out.ppm"));
    EXPECT_GT(red[0], 200);
    EXPECT_LT(red[1], 60);
}

TEST_F(Tiff, InksWithAlphaBecomeRgba) {
    write_tiff("in.tif", {.channels = 5,
                          .photometric = PHOTOMETRIC_SEPARATED,
                          .extra_samples = {EXTRASAMPLE_UNASSALPHA},
                          .blocks = {"\x01\xFF\xF0\x02\x80"}});
    EXPECT_THAT(samples_of(run("in.tif", "out.png")),
                testing::ElementsAre(testing::Gt(200), testing::Lt(60), testing::Lt(80), 128));
}

TEST_F(Tiff, APaletteIsExpanded) {
    std::vector<std::uint16_t> red{0xFFFF, 0x1010};
    std::vector<std::uint16_t> other{0, 0x8080};
    write_tiff("in.tif",
               {.width = 2, .bits = 1, .photometric = PHOTOMETRIC_PALETTE, .blocks = {"\x80"}},
               [&](TIFF* tiff) {
                   TIFFSetField(tiff, TIFFTAG_COLORMAP, red.data(), other.data(), other.data());
               });
    EXPECT_EQ(samples_of(run("in.tif", "out.tif")), (Samples{16, 128, 128, 255, 0, 0}));
}

TEST_F(Tiff, TilesOfPlanesAreInterleaved) {
    EXPECT_THAT(samples_of(run(case_file("tiled-planar.tif"), "out.tif")), testing::Each(100));
    // Each plane has 2 by 2 tiles, and each sample is the number of its tile.
    TiffPage page{.width = 20, .height = 17, .channels = 3, .photometric = PHOTOMETRIC_RGB};
    for (char tile = 0; tile < 12; ++tile) {
        page.blocks.emplace_back(256, tile);
    }
    write_tiff("in.tif", page, [](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE);
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, 16);
    });
    const VImage image = run("in.tif", "out.tif");
    EXPECT_EQ(image.getpoint(15, 15), (Samples{0, 4, 8}));
    EXPECT_EQ(image.getpoint(16, 0), (Samples{1, 5, 9}));
    EXPECT_EQ(image.getpoint(19, 16), (Samples{3, 7, 11}));
}

TEST_F(Tiff, PlanesInLargeStripsAreReadRowByRow) {
    constexpr std::uint32_t edge = 4200;
    TiffPage page{.width = edge, .height = edge, .channels = 2, .extra_samples = {0}};
    page.blocks = {std::string(std::size_t{edge} * edge, 10),
                   std::string(std::size_t{edge} * edge, 20)};
    page.blocks[1].back() = 30;
    write_tiff("in.tif", page, [](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE);
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    });
    const std::vector<TiffPage> pages = converted("in.tif");
    ASSERT_EQ(pages.size(), 1);
    EXPECT_TRUE(pages[0].blocks.back().ends_with("\x0A\x14\x0A\x1E"));
}

TEST_F(Tiff, SubsampledYCbCrBecomesRgb) {
    EXPECT_EQ(samples_of(run(case_file("subsampled.tif"), "out.tif")), Samples(12, 100));
}

TEST_F(Tiff, LogLuvBecomesLinearRgb) {
    const std::string twice_white = tiff_bytes<float>({1.901F, 2, 2.178F});
    write_tiff("in.tif",
               {.channels = 3, .photometric = PHOTOMETRIC_LOGLUV, .blocks = {twice_white}},
               [](TIFF* tiff) {
                   TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_SGILOG);
                   TIFFSetField(tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
               });
    EXPECT_THAT(samples_of(run("in.tif", "out.tif")), testing::Each(testing::DoubleNear(2, 0.05)));
}

TEST_F(Tiff, PreviewsAreNotPages) {
    const TiffPage first{.width = 2, .blocks = {"ab"}};
    const TiffPage second{.height = 3, .blocks = {"cde"}};
    TiffHandle file = open_tiff("in.tif", "w");
    add_page(file, first);
    add_page(file, {.blocks = {"p"}},
             [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE); });
    add_page(file, second);
    file.reset();
    EXPECT_EQ(converted("in.tif"), (std::vector{first, second}));
    EXPECT_EQ(converted("in.tif", {"--page", "1"}), std::vector{second});
}

TEST_F(Tiff, AllPagesOfAnImageJStackHaveOneCompression) {
    TiffHandle file = open_tiff("in.tif", "w");
    add_page(file, {.blocks = {"a"}}, [](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1.54\nimages=2\n");
    });
    add_page(file, {.blocks = {"b"}});
    file.reset();
    EXPECT_EQ(converted("in.tif"), read_tiff("in.tif"));
    file = open_tiff("out.tif", "r");
    do {
        std::uint16_t compression = 0;
        TIFFGetField(file.get(), TIFFTAG_COMPRESSION, &compression);
        EXPECT_EQ(compression, COMPRESSION_ADOBE_DEFLATE);
    } while (TIFFReadDirectory(file.get()) == 1);
}

TEST_F(Tiff, AStackThatListsOnlyItsFirstImageIsRefused) {
    for (const char* description :
         {"ImageJ=1.54\nimages=3\n", R"({"shape": [3, 1, 900], "truncated": true})"}) {
        write_tiff("in.tif", {.width = 900, .blocks = {std::string(900, 'a')}},
                   [&](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description); });
        write_file("in.tif", read_file("in.tif") + std::string(1800, 'b'));
        expect_refused("lists only its first image");
    }
}

TEST_F(Tiff, WhatCannotBeReadIsRefusedByName) {
    write_tiff("in.tif", {.channels = 5, .extra_samples = {0, 0, 0, 0}, .blocks = {"abcde"}});
    expect_refused("5 channels");
    write_tiff("in.tif", grey_row<std::int64_t>(SAMPLEFORMAT_INT, {1}));
    expect_refused("64-bit integers");
    write_tiff("in.tif", grey_row<double>(SAMPLEFORMAT_COMPLEXIEEEFP, {1}));
    expect_refused("complex");
    write_tiff("in.tif", {.photometric = PHOTOMETRIC_CFA, .blocks = {"a"}});
    expect_refused("photometric interpretation");
}

TEST_F(Tiff, MissingPixelDataIsRefused) {
    write_tiff("in.tif", {.width = 2, .height = 2, .blocks = {"ab"}},
               [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 1); });
    expect_refused("lacks some of its strips");
    write_tiff("in.tif", {.width = 100'000, .height = 100'000, .blocks = {"ab"}});
    expect_refused("truncated");
}

TEST_F(Tiff, ATileWithTooFewBytesIsRefusedBeforeItIsDecoded) {
    for (const int compression : {COMPRESSION_ADOBE_DEFLATE, COMPRESSION_LZW}) {
        write_tiff("in.tif", {.width = 4096, .height = 4096, .blocks = {"a"}}, [&](TIFF* tiff) {
            TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
            TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 4096);
            TIFFSetField(tiff, TIFFTAG_TILELENGTH, 4096);
        });
        expect_refused("too short for its size");
    }
}

TEST_F(Tiff, ATileBeyondTheBudgetIsRefused) {
    write_tiff("in.tif", {.blocks = {"a"}}, [](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 20'000);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, 20'000);
    });
    expect_refused("budget", {"--memory-limit", "256M"});
}

}  // namespace
}  // namespace cli_test

// What happens to EXIF, XMP, IPTC, texts and TIFF tags. Most values are words that occur nowhere
// else, so a search of a file's bytes shows whether any copy of them is left.

#include <libexif/exif-data.h>
#include <tiffio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "support.hpp"

namespace cli_test::metadata {
namespace {

using namespace std::string_literals;
using testing::AllOf;

using ExifHandle = std::unique_ptr<ExifData, decltype(&exif_data_unref)>;
using TiffFile = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

constexpr auto unknown_exif_tag = 0xA4F0;
constexpr auto model_tiepoint_tag = 33922;

const Words public_words{"exif-rights", "2024:05:01 10:00:00", "exif-unknown", "xmp-rights",
                         "xmp-unknown", "xmp-contact-city",    "iptc-keyword"};
const Words private_words{"exif-place", "exif-body", "exif-lens", "maker-serial", "xmp-gps",
                          "xmp-city",   "xmp-shown", "xmp-drone", "xmp-serial",   "iptc-city"};
const Words preview_words{"exif-preview", "xmp-preview", "xmp-depth", "iptc-preview"};

const std::string camera_xmp = R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
  xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
  xmlns:aux="http://ns.adobe.com/exif/1.0/aux/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
  xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:img="http://ns.adobe.com/xap/1.0/g/img/"
  xmlns:core="http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/" xmlns:own="urn:example:own/"
  xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
  xmlns:dji="http://www.dji.com/drone-dji/1.0/" xmlns:gd="http://ns.google.com/photos/1.0/depthmap/"
  tiff:Orientation="6" e:PixelXDimension="64" e:GPSLatitude="xmp-gps" ps:City="xmp-city"
  ps:Credit="xmp-rights" own:Note="xmp-unknown" dji:GpsLongtitude="xmp-drone"
  aux:LensSerialNumber="xmp-serial" gd:Data="xmp-depth">
  <core:CreatorContactInfo core:CiAdrCity="xmp-contact-city"/>
  <ext:LocationShown><rdf:Bag><rdf:li ext:City="xmp-shown"/></rdf:Bag></ext:LocationShown>
  <xmp:Thumbnails><rdf:Alt><rdf:li img:image="xmp-preview"/></rdf:Alt></xmp:Thumbnails>
</rdf:Description></rdf:RDF></x:xmpmeta>)";

std::string big_endian(std::size_t number) {
    return {static_cast<char>(number >> 8U), static_cast<char>(number)};
}

std::string big_endian_32(std::size_t number) {
    return big_endian(number >> 16U) + big_endian(number);
}

std::string camera_iptc() {
    const auto dataset = [](int tag, const std::string& text) {
        return "\x1c\x02"s + static_cast<char>(tag) + big_endian(text.size()) + text;
    };
    return dataset(25, "iptc-keyword") + dataset(90, "iptc-city") + dataset(202, "iptc-preview");
}

/// Builds a big-endian EXIF block.
class ExifBuilder {
public:
    void add(ExifIfd ifd, int tag, const std::string& bytes, ExifFormat format) {
        const std::unique_ptr<ExifEntry, decltype(&exif_entry_unref)> entry(exif_entry_new(),
                                                                            exif_entry_unref);
        entry->tag = static_cast<ExifTag>(tag);
        entry->format = format;
        entry->components = bytes.size() / exif_format_get_size(format);
        entry->size = bytes.size();
        entry->data = static_cast<unsigned char*>(g_memdup2(bytes.data(), bytes.size()));
        exif_content_add_entry(data_->ifd[ifd], entry.get());
    }

    void text(ExifIfd ifd, int tag, const std::string& text) {
        add(ifd, tag, text + '\0', EXIF_FORMAT_ASCII);
    }

    void number(ExifIfd ifd, int tag, int number) {
        add(ifd, tag, big_endian(number), EXIF_FORMAT_SHORT);
    }

    void ratio(ExifIfd ifd, int tag, int numerator, int denominator) {
        add(ifd, tag, big_endian_32(numerator) + big_endian_32(denominator), EXIF_FORMAT_RATIONAL);
    }

    /// The block, with the header that it has in a JPEG.
    std::string bytes(const std::string& thumbnail) {
        data_->data = static_cast<unsigned char*>(g_memdup2(thumbnail.data(), thumbnail.size()));
        data_->size = thumbnail.size();
        unsigned char* start = nullptr;
        unsigned size = 0;
        exif_data_save_data(data_.get(), &start, &size);
        const std::unique_ptr<unsigned char, decltype(&g_free)> owner(start, g_free);
        return {start, start + size};
    }

private:
    ExifHandle data_{exif_data_new(), exif_data_unref};
};

std::string camera_exif() {
    ExifBuilder exif;
    exif.text(EXIF_IFD_0, EXIF_TAG_COPYRIGHT, "exif-rights");
    exif.number(EXIF_IFD_0, EXIF_TAG_ORIENTATION, 6);
    exif.ratio(EXIF_IFD_0, EXIF_TAG_X_RESOLUTION, 300, 1);
    exif.ratio(EXIF_IFD_0, EXIF_TAG_Y_RESOLUTION, 100, 1);
    exif.text(EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL, "2024:05:01 10:00:00");
    exif.ratio(EXIF_IFD_EXIF, EXIF_TAG_EXPOSURE_TIME, 1, 250);
    exif.number(EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE, 1);
    exif.number(EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION, 64);
    exif.number(EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION, 16);
    exif.text(EXIF_IFD_EXIF, unknown_exif_tag, "exif-unknown");
    exif.text(EXIF_IFD_EXIF, EXIF_TAG_BODY_SERIAL_NUMBER, "exif-body");
    exif.text(EXIF_IFD_EXIF, EXIF_TAG_LENS_SERIAL_NUMBER, "exif-lens");
    exif.add(EXIF_IFD_EXIF, EXIF_TAG_MAKER_NOTE, "SONY DSC maker-serial", EXIF_FORMAT_UNDEFINED);
    exif.text(EXIF_IFD_GPS, EXIF_TAG_GPS_MAP_DATUM, "exif-place");
    return exif.bytes("exif-preview");
}

/// A JPEG of 64x16 pixels.
void write_jpeg(const std::string& name, const std::string& exif, const std::string& xmp,
                const std::string& iptc) {
    const auto segment = [](char marker, const std::string& content) {
        return "\xff"s + marker + big_endian(content.size() + 2) + content;
    };
    noise(64, 16, 3).jpegsave(name.c_str(), VImage::option()->set("strip", true));
    const std::string resource = "8BIM\4\4\0\0"s + big_endian_32(iptc.size()) + iptc;
    write_file(name, "\xff\xd8"s + segment('\xe1', exif) +
                         segment('\xe1', "http://ns.adobe.com/xap/1.0/\0"s + xmp) +
                         segment('\xed', "Photoshop 3.0\0"s + resource) +
                         read_file(name).substr(2));
}

/// Each text is a keyword, a zero byte and a value.
void write_png(const std::string& name, const Words& texts) {
    constexpr std::size_t end_of_header = 33;
    noise(4, 4, 3).pngsave(name.c_str(), VImage::option()->set("strip", true));
    std::string file = read_file(name);
    for (const std::string& text : texts) {
        const std::string chunk = "tEXt" + text;
        const uLong check = crc32(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
        file.insert(end_of_header,
                    big_endian_32(text.size()).append(chunk).append(big_endian_32(check)));
    }
    write_file(name, file);
}

void write_camera_jpeg(const std::string& name) {
    write_jpeg(name, camera_exif(), camera_xmp, camera_iptc());
}

/// Those of `words` that occur in the file.
Words words_in(const fs::path& path, Words words) {
    const std::string bytes = read_file(path);
    std::erase_if(words,
                  [&](const std::string& word) { return bytes.find(word) == std::string::npos; });
    return words;
}

Words all_words() {
    return joined(joined(public_words, private_words), preview_words);
}

/// A tag of a JPEG, as libexif prints it. Empty if it is absent.
std::string exif_value(const fs::path& path, ExifIfd ifd, int tag) {
    const ExifHandle data(exif_data_new_from_file(path.c_str()), exif_data_unref);
    std::array<char, 256> text{};
    if (data) {
        ExifEntry* entry = exif_content_get_entry(data->ifd[ifd], static_cast<ExifTag>(tag));
        exif_entry_get_value(entry, text.data(), text.size());
    }
    return text.data();
}

/// Grey pages of 4x4 pixels, with 2.5 pixels to a unit that only the description names.
void write_described_tiff(const char* name, const std::string& description, int pages) {
    const TiffFile tiff(TIFFOpen(name, "w"), TIFFClose);
    std::string field_name = "ModelTiepoint";
    const TIFFFieldInfo tiepoint_field{
        model_tiepoint_tag, TIFF_VARIABLE2, TIFF_VARIABLE2, TIFF_DOUBLE, FIELD_CUSTOM, 1, 1,
        field_name.data()};
    TIFFMergeFieldInfo(tiff.get(), &tiepoint_field, 1);
    const std::array<double, 6> tiepoint{0, 0, 0, 10.75, 59.91, 0};
    TIFFSetField(tiff.get(), model_tiepoint_tag, 6, tiepoint.data());
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());
    for (int page = 0; page < pages; ++page) {
        TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, 4);
        TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, 4);
        TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 8);
        TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, 2.5);
        TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, 2.5);
        TIFFSetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
        std::array<std::uint8_t, 16> samples{};
        TIFFWriteEncodedStrip(tiff.get(), 0, samples.data(), samples.size());
        TIFFWriteDirectory(tiff.get());
    }
}

struct TiffFacts {
    std::string description;
    float x_resolution = 0;
    bool has_tiepoint = false;
};

TiffFacts facts_of_tiff(const char* name) {
    TIFFSetWarningHandler(nullptr);  // libtiff does not know GeoTIFF's tags.
    const TiffFile tiff(TIFFOpen(name, "r"), TIFFClose);
    const char* description = "";
    TiffFacts facts;
    TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(tiff.get(), TIFFTAG_XRESOLUTION, &facts.x_resolution);
    facts.description = description;
    facts.has_tiepoint = TIFFFindField(tiff.get(), model_tiepoint_tag, TIFF_ANY) != nullptr;
    return facts;
}

class Metadata : public CommandLine {
protected:
    /// Runs `polyglaze run IN OUT MORE...`, and expects silent success.
    void convert(const std::string& in, const std::string& out, const Words& more = {}) const {
        const Outcome outcome = polyglaze(joined({"run", in, out}, more));
        EXPECT_TRUE(outcome.status == 0 && outcome.err.empty()) << outcome;
    }
};

TEST_F(Metadata, APhotographKeepsAllButItsLocation) {
    convert(case_file("camera.jpg"), "o.jpg");

    EXPECT_EQ(exif_value("o.jpg", EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL),
              "2024:05:01 10:00:00");
    EXPECT_THAT(exif_value("o.jpg", EXIF_IFD_0, EXIF_TAG_COPYRIGHT),
                HasSubstr("example copyright"));
    EXPECT_THAT(read_file("o.jpg"),
                AllOf(HasSubstr("example rights"), HasSubstr("\x1c\2\x19\0\7example"s)));
    EXPECT_EQ(exif_value("o.jpg", EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE), "");
}

TEST_F(Metadata, APhotographKeepsItsLocationInPlace) {
    write_file("a.jpg", read_file(case_file("camera.jpg")));
    const std::string latitude = exif_value("a.jpg", EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE);
    const Words words{"2024:05:01", "example copyright", "example rights", "\7example"};

    convert("a.jpg", "a.jpg");

    EXPECT_THAT(latitude, HasSubstr("30"));
    EXPECT_EQ(exif_value("a.jpg", EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE), latitude);
    EXPECT_EQ(words_in("a.jpg", words), words);
}

TEST_F(Metadata, ThePolicyChoosesWhatEveryKindOfMetadataKeeps) {
    write_camera_jpeg("a.jpg");
    ASSERT_EQ(words_in("a.jpg", all_words()), all_words());

    convert("a.jpg", "safe.jpg");
    convert("a.jpg", "all.jpg", {"--metadata", "all"});
    convert("a.jpg", "none.jpg", {"--metadata", "none"});

    EXPECT_EQ(words_in("safe.jpg", all_words()), public_words);
    EXPECT_EQ(words_in("all.jpg", all_words()), joined(public_words, private_words));
    EXPECT_EQ(words_in("none.jpg", all_words()), Words());
}

TEST_F(Metadata, InPlaceOnlyPreviewsAreRemovedUnlessSafeIsAskedFor) {
    write_camera_jpeg("a.jpg");

    convert("a.jpg", "a.jpg");
    EXPECT_EQ(words_in("a.jpg", all_words()), joined(public_words, private_words));
    convert("a.jpg", "a.jpg", {"--metadata", "safe"});
    EXPECT_EQ(words_in("a.jpg", all_words()), public_words);
}

TEST_F(Metadata, AMakerNoteStaysAtItsOffset) {
    const auto offset_of_note = [] {
        const std::string bytes = read_file("a.jpg");
        return bytes.find("SONY DSC") - bytes.find("Exif\0\0"s);
    };
    write_camera_jpeg("a.jpg");
    const std::size_t offset = offset_of_note();

    convert("a.jpg", "a.jpg");

    EXPECT_EQ(offset_of_note(), offset);
}

TEST_F(Metadata, OrientationSizeAndResolutionDescribeTheOutput) {
    write_camera_jpeg("a.jpg");

    convert("a.jpg", "o.jpg", {"crop", "width=10", "height=40"});

    EXPECT_EQ(exif_value("o.jpg", EXIF_IFD_0, EXIF_TAG_ORIENTATION), "Top-left");
    EXPECT_EQ(exif_value("o.jpg", EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION), "10");
    EXPECT_EQ(exif_value("o.jpg", EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION), "40");
    EXPECT_EQ(exif_value("o.jpg", EXIF_IFD_0, EXIF_TAG_X_RESOLUTION), "100");
    EXPECT_THAT(read_file("o.jpg"),
                AllOf(HasSubstr("Orientation=\"1\""), HasSubstr("PixelXDimension=\"10\"")));
}

TEST_F(Metadata, ExifsColorSpaceFollowsAConversion) {
    write_camera_jpeg("a.jpg");

    convert("a.jpg", "p3.jpg", {"--profile", "p3"});
    convert("p3.jpg", "srgb.jpg", {"--profile", "srgb"});

    EXPECT_EQ(exif_value("p3.jpg", EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE), "Uncalibrated");
    EXPECT_EQ(exif_value("srgb.jpg", EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE), "sRGB");
}

TEST_F(Metadata, DamagedBlocksDoNotLeakAndAreNotLostInPlace) {
    const Words words{"exif-place", "xmp-city", "iptc-city"};
    write_jpeg("a.jpg", "Exif\0\0MM\0*\xff\xff\xff\xff exif-place"s, "<a City='xmp-city'><b></a>",
               "\x1c\x02\x5a\x7f\xff iptc-city");

    convert("a.jpg", "o.jpg");
    convert("a.jpg", "a.jpg");

    EXPECT_EQ(words_in("o.jpg", words), Words());
    EXPECT_EQ(words_in("a.jpg", words), words);
}

TEST_F(Metadata, TextsAndRawProfilesOfAPngAreFilteredToo) {
    std::string raw_profile = "\nexif\n" + std::to_string(camera_exif().size()) + "\n";
    for (const unsigned char byte : camera_exif()) {
        constexpr std::string_view digits = "0123456789abcdef";
        raw_profile += {digits[byte / 16], digits[byte % 16]};
    }
    write_png("a.png", {"Raw profile type exif\0"s + raw_profile, "exif:GPSLatitude\0text-place"s,
                        "Author\0text-author"s});
    const Words words = joined(all_words(), {"text-place", "text-author", "Raw profile type exif"});

    convert("a.png", "o.png");

    EXPECT_EQ(words_in("o.png", words),
              Words({"exif-rights", "2024:05:01 10:00:00", "exif-unknown", "text-author"}));
}

TEST_F(Metadata, ExifThatCanOnlyBeReadInPartIsNotLostInPlace) {
    ExifBuilder exif;
    exif.text(EXIF_IFD_0, EXIF_TAG_MAKE, "exif-maker");
    exif.add(EXIF_IFD_0, EXIF_TAG_JPEG_INTERCHANGE_FORMAT, "\xff\xff\xff\xff", EXIF_FORMAT_LONG);
    exif.text(EXIF_IFD_GPS, EXIF_TAG_GPS_MAP_DATUM, "exif-place");
    write_jpeg("a.jpg", exif.bytes(""), camera_xmp, camera_iptc());
    const Words words{"exif-maker", "exif-place"};

    convert("a.jpg", "o.jpg");
    convert("a.jpg", "a.jpg");

    EXPECT_EQ(words_in("o.jpg", words), Words{"exif-maker"});
    EXPECT_EQ(words_in("a.jpg", words), words);
}

TEST_F(Metadata, AnOrientationThatWasNotAppliedStays) {
    write_jpeg("a.jpg", ExifBuilder().bytes(""), camera_xmp, camera_iptc());

    EXPECT_EQ(run("a.jpg", "o.jpg").width(), 64);
    EXPECT_THAT(read_file("o.jpg"), HasSubstr("Orientation=\"6\""));
}

TEST_F(Metadata, ABatchKeepsThemOnEveryThread) {
    fs::create_directory("in");
    for (int i = 0; i < 8; ++i) {
        write_camera_jpeg("in/" + std::to_string(i) + ".jpg");
    }

    ASSERT_EQ(polyglaze({"batch", "--out-dir", "out", "in"}).status, 0);

    for (int i = 0; i < 8; ++i) {
        EXPECT_EQ(words_in("out/" + std::to_string(i) + ".jpg", all_words()), public_words);
    }
}

TEST_F(Metadata, ImageJsDescriptionKeepsWhatIsStillTrue) {
    const std::string description = "ImageJ=1.54\nimages=2\nslices=2\nunit=micron\n";
    write_described_tiff("a.tif", description, 2);

    convert("a.tif", "same.tif");
    convert("a.tif", "page.tif", {"--page", "0"});
    convert("a.tif", "half.tif", {"resize", "scale=0.5", "method=nearest"});

    EXPECT_EQ(facts_of_tiff("same.tif").description, description);
    EXPECT_EQ(facts_of_tiff("same.tif").x_resolution, 2.5);
    EXPECT_EQ(facts_of_tiff("page.tif").description, "ImageJ=1.54\nunit=micron\n");
    EXPECT_EQ(facts_of_tiff("half.tif").description, "ImageJ=1.54\nimages=2\nslices=2\n");
    EXPECT_EQ(facts_of_tiff("half.tif").x_resolution, 0);
}

TEST_F(Metadata, OmesDescriptionOfAnyLengthStaysWhileTheLayoutDoes) {
    const std::string description =
        "<OME xmlns='http://www.openmicroscopy.org/Schemas/OME/2016-06'>" +
        std::string(100'000, ' ') + "</OME>";
    write_described_tiff("a.tif", description, 1);

    convert("a.tif", "same.tif");
    convert("a.tif", "half.tif", {"resize", "scale=0.5", "method=nearest"});

    EXPECT_EQ(facts_of_tiff("same.tif").description, description);
    EXPECT_EQ(facts_of_tiff("half.tif").description, "");
}

TEST_F(Metadata, GeoTiffsTagsCountAsALocationAndAreRemovedIfPixelsMove) {
    write_described_tiff("a.tif", "A map", 1);

    convert("a.tif", "safe.tif");
    convert("a.tif", "a.tif");

    EXPECT_EQ(facts_of_tiff("safe.tif").description, "A map");
    EXPECT_FALSE(facts_of_tiff("safe.tif").has_tiepoint);
    EXPECT_TRUE(facts_of_tiff("a.tif").has_tiepoint);

    convert("a.tif", "a.tif", {"blur"});
    EXPECT_TRUE(facts_of_tiff("a.tif").has_tiepoint);
    convert("a.tif", "a.tif", {"flip"});
    EXPECT_FALSE(facts_of_tiff("a.tif").has_tiepoint);
}

class MetadataInFormat : public Metadata, public testing::WithParamInterface<std::string> {};

TEST_P(MetadataInFormat, SurvivesARoundTrip) {
    const std::string safe = "safe." + GetParam();
    const std::string all = "all." + GetParam();
    write_camera_jpeg("a.jpg");

    const Words keep{"--metadata", "all"};
    convert("a.jpg", safe);
    convert(safe, "safe.jpg", keep);
    convert("a.jpg", all, keep);
    convert(all, all);
    convert(all, "all.jpg", keep);

    EXPECT_EQ(words_in("safe.jpg", all_words()), public_words);
    EXPECT_THAT(
        words_in("all.jpg", all_words()),
        testing::IsSupersetOf(joined(public_words, {"exif-place", "exif-body", "xmp-city"})));
    EXPECT_EQ(words_in("all.jpg", preview_words), Words());
    EXPECT_EQ(exif_value("all.jpg", EXIF_IFD_EXIF, EXIF_TAG_EXPOSURE_TIME), "1/250 sec.");
    EXPECT_EQ(read_image("all.jpg").width(), 16);
}

INSTANTIATE_TEST_SUITE_P(Formats, MetadataInFormat,
                         testing::Values("png", "tif", "webp", "avif", "jxl"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace cli_test::metadata

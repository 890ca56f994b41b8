// OpenEXR files, made and checked with its library.

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfTiledOutputPart.h>

#include <algorithm>
#include <map>

#include "support.hpp"

namespace cli_test {
namespace {

/// Each channel's bytes, by its name.
using ExrPlanes = std::map<std::string, std::string>;

struct ExrPart {
    Imf::Header header;
    ExrPlanes planes;
};

/// One row of pixels. Every channel has these samples, rotated by one more place than the channel
/// before.
template <class Sample>
ExrPart exr_row(Imf::PixelType type, const Words& channels, std::vector<Sample> samples) {
    ExrPart part{Imf::Header(static_cast<int>(samples.size()), 1)};
    part.header.setType(Imf::SCANLINEIMAGE);
    for (const std::string& name : channels) {
        part.header.channels().insert(name, Imf::Channel(type));
        part.planes[name].assign(reinterpret_cast<const char*>(samples.data()),
                                 samples.size() * sizeof(Sample));
        std::ranges::rotate(samples, samples.begin() + 1);
    }
    return part;
}

Imf::FrameBuffer frame_buffer_of(const ExrPart& part) {
    Imf::FrameBuffer buffer;
    for (const auto& [name, bytes] : part.planes) {
        buffer.insert(name, Imf::Slice::Make(part.header.channels()[name].type, bytes.data(),
                                             part.header.dataWindow()));
    }
    return buffer;
}

void write_exr(const std::vector<ExrPart>& parts) {
    std::vector<Imf::Header> headers(parts.size());
    std::ranges::transform(parts, headers.begin(), &ExrPart::header);
    Imf::MultiPartOutputFile file("in.exr", headers.data(), static_cast<int>(parts.size()));
    for (int index = 0; index < file.parts(); ++index) {
        if (headers[index].hasTileDescription()) {
            Imf::TiledOutputPart part(file, index);
            part.setFrameBuffer(frame_buffer_of(parts[index]));
            part.writeTiles(0, part.numXTiles() - 1, 0, 0);
        } else {
            Imf::OutputPart part(file, index);
            part.setFrameBuffer(frame_buffer_of(parts[index]));
            part.writePixels(1);
        }
    }
}

ExrPart read_exr(const char* path, int index = 0) {
    Imf::MultiPartInputFile file(path);
    ExrPart part{file.header(index)};
    const Imath::Box2i window = part.header.dataWindow();
    const std::size_t pixels = std::size_t{1} * (window.size().x + 1) * (window.size().y + 1);
    const Imf::ChannelList& channels = part.header.channels();
    for (auto entry = channels.begin(); entry != channels.end(); ++entry) {
        part.planes[entry.name()].resize(pixels * (entry.channel().type == Imf::HALF ? 2 : 4));
    }
    Imf::InputPart input(file, index);
    input.setFrameBuffer(frame_buffer_of(part));
    input.readPixels(window.min.y, window.max.y);
    return part;
}

class Exr : public CommandLine {
protected:
    void expect_kept(const std::vector<ExrPart>& parts) const {
        write_exr(parts);
        const Outcome outcome = polyglaze({"run", "in.exr", "out.exr"});
        ASSERT_EQ(outcome.status, 0) << outcome;
        for (int index = 0; index < std::ssize(parts); ++index) {
            const ExrPart written = read_exr("out.exr", index);
            EXPECT_EQ(written.planes, parts[index].planes) << "part " << index;
            EXPECT_TRUE(written.header.channels() == parts[index].header.channels());
            EXPECT_TRUE(written.header.dataWindow() == parts[index].header.dataWindow());
            EXPECT_TRUE(written.header.displayWindow() == parts[index].header.displayWindow());
        }
    }
};

TEST_F(Exr, PartsKeepTheirChannelsAndPrecision) {
    std::vector parts{exr_row<half>(Imf::HALF, {"R", "G", "B", "A"}, {0.1F, 0.0F, 6e4F, -0.3F}),
                      exr_row<float>(Imf::FLOAT, {"R", "G", "B", "A"}, {0.1F, 0, 1e30F, -0.3F}),
                      exr_row<float>(Imf::FLOAT, {"Z"}, {1.0000001F, 2, 3, 1e10F}),
                      exr_row<half>(Imf::HALF, {"Y"}, {0.1F, 0.2F, 3.0F, 4.0F}),
                      exr_row<float>(Imf::FLOAT, {"motion.u", "motion.v"}, {3, -2, 0, 1}),
                      exr_row<std::uint32_t>(Imf::UINT, {"id"}, {4'294'967'295, 16'777'217, 0, 1})};
    for (std::size_t index = 0; index < parts.size(); ++index) {
        parts[index].header.setName("layer" + std::to_string(index));
    }
    expect_kept(parts);
    EXPECT_EQ(read_exr("out.exr", 5).header.name(), "layer5");
}

TEST_F(Exr, WindowsTagsAndAttributesOfATiledFileAreKept) {
    ExrPart part = exr_row<half>(Imf::HALF, {"R", "G", "B"}, {0.1F, 2.0F, 0.5F});
    part.header.dataWindow() = {{-5, 7}, {-3, 7}};
    part.header.displayWindow() = {{0, 0}, {19, 9}};
    part.header.setType(Imf::TILEDIMAGE);
    part.header.setTileDescription({2, 2});
    const Imf::Chromaticities acescg({0.713F, 0.293F}, {0.165F, 0.830F}, {0.128F, 0.044F},
                                     {0.32168F, 0.33767F});
    Imf::addChromaticities(part.header, acescg);
    Imf::addOwner(part.header, "Ada");
    Imf::addFramesPerSecond(part.header, {24, 1});
    Imf::addLatitude(part.header, 51.5F);
    expect_kept({part});
    const Imf::Header header = read_exr("out.exr").header;
    EXPECT_TRUE(Imf::chromaticities(header) == acescg);
    EXPECT_EQ(Imf::owner(header), "Ada");
    EXPECT_EQ(Imf::framesPerSecond(header).n, 24);
    EXPECT_FALSE(Imf::hasLatitude(header));
}

TEST_F(Exr, ColorIsPremultiplied) {
    const VImage straight = run(case_file("half-white.exr"), "out.tif", {"--depth", "8"});
    EXPECT_EQ(straight.getpoint(0, 0), (Samples{255, 255, 255, 128}));
    ASSERT_EQ(polyglaze({"run", "out.tif", "out.exr"}).status, 0);
    const ExrPlanes planes = read_exr("out.exr").planes;
    EXPECT_EQ(planes.at("R"), planes.at("A"));
}

TEST_F(Exr, NoAlphaIsInvented) {
    EXPECT_EQ(run(case_file("opaque.exr"), "out.tif", {"--depth", "32"}).getpoint(0, 0),
              (Samples{0.5, 0.5, 0.5}));
}

TEST_F(Exr, LuminanceAndChromaBecomeRgb) {
    const std::vector<Imf::Rgba> pixels(16, {0.5F, 0.25F, 0.125F});
    {
        Imf::RgbaOutputFile file("in.exr", 4, 4, Imf::WRITE_YC);
        file.setFrameBuffer(pixels.data(), 1, 4);
        file.writePixels(4);
    }
    EXPECT_THAT(run("in.exr", "out.tif", {"--depth", "32"}).getpoint(2, 3),
                testing::Pointwise(testing::DoubleNear(0.01), Samples{0.5, 0.25, 0.125}));
}

TEST_F(Exr, ChannelsThatWouldBeLostAreAReasonToRefuse) {
    write_exr({exr_row<float>(Imf::FLOAT, {"R", "G", "B", "A", "Z"}, {1, 2})});
    const Outcome outcome = polyglaze({"run", "in.exr", "out.exr"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("5 channels, of 4 at most: R, G, B, Z, A"));
}

}  // namespace
}  // namespace cli_test

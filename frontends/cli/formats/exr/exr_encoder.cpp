#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <fmt/format.h>

#include <fstream>
#include <stdexcept>

#include "channels.hpp"
#include "errors.hpp"
#include "formats/common/encoding.hpp"
#include "formats/exr/exr.hpp"

namespace polyglaze::cli {
namespace {

std::vector<std::string> exr_channels_for(const Page& page) {
    const PixelFormat& format = page.format;
    const auto* layout = std::any_cast<ExrLayout>(&page.layout);
    if (layout != nullptr && std::ssize(layout->channels) == format.channels) {
        return layout->channels;
    }
    std::vector<std::string> names{"R", "G", "B"};
    if (format.channels <= 2) {
        names = {"Y"};
    }
    if (format.channels % 2 == 0) {
        names.emplace_back(has_alpha(format) ? "A" : "band");
    }
    return names;
}

/// Copies from the header of the source part whatever still applies to the output.
void follow_exr_layout(Imf::Header& header, const Imf::Header& original) {
    if (original.dataWindow().size() == header.dataWindow().size()) {
        header.dataWindow() = original.dataWindow();
        header.displayWindow() = original.displayWindow();
    }
    header.pixelAspectRatio() = original.pixelAspectRatio();
    header.screenWindowCenter() = original.screenWindowCenter();
    header.screenWindowWidth() = original.screenWindowWidth();
    const bool is_lossless = original.compression() <= Imf::PIZ_COMPRESSION;
    if (is_lossless) {
        header.compression() = original.compression();
    }
    if (original.hasName()) {
        header.setName(original.name());
    }
}

Imf::Header exr_header_for(const Page& page) {
    Imf::Header header(static_cast<int>(page.width), static_cast<int>(page.height));
    for (const std::string& name : exr_channels_for(page)) {
        header.channels().insert(name, Imf::Channel(exr_pixel_type(page.format.type)));
    }
    const ColorSpace& space = page.format.encoding->space;
    if (const auto xy = space ? space.chromaticities() : std::nullopt) {
        const auto point = [](const std::array<double, 2>& value) {
            return Imath::V2f(Imath::V2d(value[0], value[1]));
        };
        Imf::addChromaticities(
            header, {point(xy->red), point(xy->green), point(xy->blue), point(xy->white)});
    }
    write_exr_metadata(header, page.metadata);
    if (const auto* layout = std::any_cast<ExrLayout>(&page.layout)) {
        follow_exr_layout(header, layout->header);
    }
    return header;
}

/// Runs `write` on a stream, and raises any error in writing. The library finishes a file in a
/// destructor, which hides errors, so we check the stream's state afterward.
template <class Write>
void write_exr_file(const std::filesystem::path& path, const Write& write) {
    std::ofstream file(path, std::ios::binary);
    try {
        Imf::StdOFStream stream(file, path.filename().c_str());
        write(stream);
        file.close();
    } catch (const Iex::BaseExc& error) {
        throw std::runtime_error(file ? error.what() : system_reason());
    }
    if (!file) {
        throw std::runtime_error(system_reason());
    }
}

void write_exr_page(const std::filesystem::path& path, const Page& page, PageReader& pages) {
    write_exr_file(path, [&](Imf::OStream& stream) {
        Imf::OutputFile file(stream, exr_header_for(page));
        const std::vector<std::string> channels = exr_channels_for(page);
        for_each_strip(pages, page, 32, [&](const ImageView& rows) {
            const Imath::V2i corner(file.header().dataWindow().min.x, file.currentScanLine());
            file.setFrameBuffer(exr_frame_buffer(rows, corner, channels));
            file.writePixels(static_cast<int>(rows.height));
        });
    });
}

/// The parts of a file need names, and must agree on their display window and pixel aspect ratio.
std::vector<Imf::Header> exr_part_headers(const std::vector<std::filesystem::path>& parts) {
    std::vector<Imf::Header> headers;
    Imath::Box2i display;
    for (const std::filesystem::path& part : parts) {
        Imf::Header header = open_exr_parts(part)->header(0);
        if (!header.hasName()) {
            header.setName(fmt::format("page{}", headers.size()));
        }
        header.setType(Imf::SCANLINEIMAGE);
        display.extendBy(header.displayWindow());
        headers.push_back(header);
    }
    for (Imf::Header& header : headers) {
        header.displayWindow() = display;
        header.pixelAspectRatio() = headers.front().pixelAspectRatio();
    }
    return headers;
}

void join_exr_parts(const std::filesystem::path& path,
                    const std::vector<std::filesystem::path>& parts) {
    write_exr_file(path, [&](Imf::OStream& stream) {
        const std::vector<Imf::Header> headers = exr_part_headers(parts);
        Imf::MultiPartOutputFile file(stream, headers.data(), static_cast<int>(headers.size()));
        for (int index = 0; index < file.parts(); ++index) {
            const auto source = open_exr_parts(parts[index]);
            Imf::InputPart from(*source, 0);
            Imf::OutputPart(file, index).copyPixels(from);
            std::filesystem::remove(parts[index]);
        }
    });
}

}  // namespace

void encode_exr(const std::filesystem::path& path, PageReader& pages,
                const EncoderOptions& /*options*/) {
    const int count = pages.contents().pages;
    if (count == 1) {
        write_exr_page(path, pages.open_page(0), pages);
        return;
    }
    // A file starts with the headers of all its parts, but a page's header is known only after the
    // pages before it. So write each page to its own file, and then join them.
    std::vector<std::filesystem::path> parts;
    for (int index = 0; index < count; ++index) {
        parts.emplace_back(fmt::format("{}.{}", path.string(), index));
        write_exr_page(parts.back(), pages.open_page(index), pages);
    }
    join_exr_parts(path, parts);
}

}  // namespace polyglaze::cli

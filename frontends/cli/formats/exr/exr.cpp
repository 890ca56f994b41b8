#include "formats/exr/exr.hpp"

#include <ImfMultiPartInputFile.h>
#include <ImfOpaqueAttribute.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/formats.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

bool is_exr_metadata(std::string_view name, std::string_view type) {
    constexpr std::array others{"channels",
                                "chromaticities",
                                "chunkCount",
                                "compression",
                                "dataWindow",
                                "displayWindow",
                                "dwaCompressionLevel",
                                "lineOrder",
                                "name",
                                "pixelAspectRatio",
                                "screenWindowCenter",
                                "screenWindowWidth",
                                "tiles",
                                "type",
                                "version",
                                "wrapmodes",
                                "xDensity",
                                "acesImageContainerFlag"};
    return type != "preview" && std::ranges::find(others, name) == others.end();
}

}  // namespace

std::unique_ptr<Imf::MultiPartInputFile> open_exr_parts(const std::filesystem::path& path) {
#if OPENEXR_VERSION_MAJOR > 3 || OPENEXR_VERSION_MINOR >= 3
    const auto ignore = [](exr_const_context_t, exr_result_t, const char*) {};
    return std::make_unique<Imf::MultiPartInputFile>(
        path.c_str(), Imf::ContextInitializer().setErrorHandler(ignore));
#else
    return std::make_unique<Imf::MultiPartInputFile>(path.c_str());
#endif
}

Imf::PixelType exr_pixel_type(SampleType type) {
    if (type == SampleType::u32) {
        return Imf::UINT;
    }
    return type == SampleType::f16 ? Imf::HALF : Imf::FLOAT;
}

Imf::FrameBuffer exr_frame_buffer(const ImageView& rows, const Imath::V2i& corner,
                                  const std::vector<std::string>& channels) {
    Imf::FrameBuffer buffer;
    const char* first_sample = static_cast<const char*>(rows.data);
    for (const std::string& name : channels) {
        buffer.insert(name, Imf::Slice::Make(exr_pixel_type(rows.format.type), first_sample, corner,
                                             rows.width, rows.height, row_bytes(1, rows.format),
                                             row_bytes(rows.width, rows.format)));
        first_sample += sample_size(rows.format.type);
    }
    return buffer;
}

Metadata read_exr_metadata(const Imf::Header& header) {
    Metadata metadata;
    for (auto entry = header.begin(); entry != header.end(); ++entry) {
        const Imf::Attribute& attribute = entry.attribute();
        if (!is_exr_metadata(entry.name(), attribute.typeName())) {
            continue;
        }
        if (const auto* text = dynamic_cast<const Imf::StringAttribute*>(&attribute)) {
            metadata.texts.emplace_back(entry.name(), text->value());
        } else {
            Imf::StdOSStream value;
            attribute.writeValueTo(value, Imf::EXR_VERSION);
            metadata.exr_attributes.push_back({entry.name(), attribute.typeName(), value.str()});
        }
    }
    if (Imf::hasXDensity(header)) {
        metadata.x_pixels_per_mm = Imf::xDensity(header) / mm_per_inch;
        metadata.y_pixels_per_mm = metadata.x_pixels_per_mm * header.pixelAspectRatio();
    }
    return metadata;
}

void write_exr_metadata(Imf::Header& header, const Metadata& metadata) {
    for (const auto& [name, type, value] : metadata.exr_attributes) {
        const std::unique_ptr<Imf::Attribute> attribute(
            Imf::Attribute::knownType(type.c_str()) ? Imf::Attribute::newAttribute(type.c_str())
                                                    : new Imf::OpaqueAttribute(type.c_str()));
        Imf::StdISStream stream;
        stream.str(value);
        attribute->readValueFrom(stream, static_cast<int>(value.size()), Imf::EXR_VERSION);
        header.insert(name, *attribute);
    }
    for (const auto& [keyword, text] : metadata.texts) {
        if (!keyword.empty() && is_exr_metadata(keyword, "string") &&
            header.find(keyword) == header.end()) {
            header.insert(keyword, Imf::StringAttribute(text));
        }
    }
    if (metadata.x_pixels_per_mm > 0 && metadata.y_pixels_per_mm > 0) {
        Imf::addXDensity(header, static_cast<float>(metadata.x_pixels_per_mm * mm_per_inch));
        header.pixelAspectRatio() =
            static_cast<float>(metadata.y_pixels_per_mm / metadata.x_pixels_per_mm);
    }
}

Format exr_format() {
    return {.name = "OpenEXR",
            .extensions = {".exr"},
            .has_signature =
                [](std::string_view start) {
                    return start.size() >= 4 && Imf::isImfMagic(start.data());
                },
            .open = open_exr,
            .encode = encode_exr,
            .depths = {SampleType::f16, SampleType::u32, SampleType::f32},
            .channels = {1, 2, 3, 4},
            .alpha = StoredAlpha::premultiplied,
            .holds_extra_band = true,
            .holds_pages = true,
            .can_tag = can_tag_as_linear,
            .has_lossless = true};
}

}  // namespace polyglaze::cli

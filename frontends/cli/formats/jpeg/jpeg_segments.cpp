#include "formats/jpeg/jpeg_segments.hpp"

#include <fmt/format.h>
#include <glib.h>

#include <algorithm>
#include <map>
#include <memory>

#include "formats/common/embedded_metadata.hpp"
#include "formats/common/stdio_file.hpp"
#include "metadata/exif_block.hpp"
#include "metadata/iptc.hpp"

namespace polyglaze::cli {
namespace {

using Segments = std::vector<JpegSegment>;

constexpr std::size_t segment_capacity = 65'533;

constexpr std::string_view xmp_identifier{"http://ns.adobe.com/xap/1.0/\0", 29};
constexpr std::string_view extended_xmp_identifier{"http://ns.adobe.com/xmp/extension/\0", 35};
constexpr std::string_view multi_picture_identifier{"MPF\0", 4};

/// Each part of extended XMP starts with the MD5 digest of the whole, its size, and an offset.
constexpr std::size_t digest_size = 32;
constexpr std::size_t extended_xmp_header_size = digest_size + 8;

/// What follows the identifier in each segment that has it.
std::vector<std::string_view> payloads(const Segments& segments, JpegMarker marker,
                                       std::string_view identifier) {
    std::vector<std::string_view> found;
    for (const JpegSegment& segment : segments) {
        if (segment.marker == marker && segment.data.starts_with(identifier)) {
            found.push_back(std::string_view(segment.data).substr(identifier.size()));
        }
    }
    return found;
}

/// Joins the payloads. Data that is too long for one segment continues in the next segment with the
/// same identifier.
std::string joined_payloads(const Segments& segments, JpegMarker marker,
                            std::string_view identifier) {
    std::string whole;
    for (const std::string_view part : payloads(segments, marker, identifier)) {
        whole += part;
    }
    return whole;
}

void append_segments(Segments& segments, JpegMarker marker, std::string_view identifier,
                     std::string_view data) {
    const std::size_t capacity = segment_capacity - identifier.size();
    for (std::size_t offset = 0; offset < data.size(); offset += capacity) {
        segments.push_back({marker, std::string(identifier).append(data.substr(offset, capacity))});
    }
}

std::string big_endian_word(std::size_t value) {
    std::string bytes(4, '\0');
    exif_set_long(writable_bytes(bytes), EXIF_BYTE_ORDER_MOTOROLA, value);
    return bytes;
}

/// A standard packet that only refers to an extended one.
std::string xmp_reference_to(std::string_view digest) {
    return fmt::format(R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">)"
                       R"(<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">)"
                       R"(<rdf:Description rdf:about="")"
                       R"( xmlns:xmpNote="http://ns.adobe.com/xmp/note/")"
                       R"( xmpNote:HasExtendedXMP="{}"/></rdf:RDF></x:xmpmeta>)",
                       digest);
}

/// Merges the extended packet's descriptions into the standard packet.
std::string merged_xmp(std::string standard, std::string_view extended) {
    constexpr std::string_view end_tag = "</rdf:RDF>";
    const std::size_t first = extended.find("<rdf:Description");
    const std::size_t last = extended.rfind(end_tag);
    const std::size_t place = standard.rfind(end_tag);
    if (first < last && last != std::string::npos && place != std::string::npos) {
        standard.insert(place, extended.substr(first, last - first));
    }
    return standard;
}

std::string xmp_in_segments(const Segments& segments) {
    const auto packets = payloads(segments, JpegMarker::app1, xmp_identifier);
    if (packets.empty()) {
        return {};
    }
    const std::string standard(packets.front());
    std::string_view digest;
    // The key ends with the big-endian offset, so the map sorts the parts in order.
    std::map<std::string_view, std::string_view> parts;
    for (const auto part : payloads(segments, JpegMarker::app1, extended_xmp_identifier)) {
        if (part.size() > extended_xmp_header_size &&
            standard.find(part.substr(0, digest_size)) != std::string::npos) {
            digest = part.substr(0, digest_size);
            parts[part.substr(0, extended_xmp_header_size)] = part.substr(extended_xmp_header_size);
        }
    }
    std::string extended;
    for (const auto& [header, part] : parts) {
        extended += part;
    }
    return standard == xmp_reference_to(digest) ? extended : merged_xmp(standard, extended);
}

void append_xmp(Segments& segments, std::string_view xmp) {
    if (xmp_identifier.size() + xmp.size() <= segment_capacity) {
        append_segments(segments, JpegMarker::app1, xmp_identifier, xmp);
        return;
    }
    const std::unique_ptr<char, void (*)(gpointer)> md5(
        g_compute_checksum_for_data(G_CHECKSUM_MD5, unsigned_bytes(xmp), xmp.size()), g_free);
    std::string digest = md5.get();
    std::ranges::transform(digest, digest.begin(), g_ascii_toupper);
    append_segments(segments, JpegMarker::app1, xmp_identifier, xmp_reference_to(digest));

    const std::string header =
        std::string(extended_xmp_identifier) + digest + big_endian_word(xmp.size());
    constexpr std::size_t capacity =
        segment_capacity - extended_xmp_identifier.size() - extended_xmp_header_size;
    for (std::size_t offset = 0; offset < xmp.size(); offset += capacity) {
        append_segments(segments, JpegMarker::app1, header + big_endian_word(offset),
                        xmp.substr(offset, capacity));
    }
}

}  // namespace

Metadata metadata_in_segments(const Segments& segments) {
    const std::string exif = joined_payloads(segments, JpegMarker::app1, exif_header);
    const std::string blocks = joined_payloads(segments, JpegMarker::app13, photoshop_header);
    Metadata metadata{.exif = tiff_structure_in(exif),
                      .xmp = xmp_in_segments(segments),
                      .iptc = iptc_in_photoshop_resources(blocks)};
    for (const std::string_view comment : payloads(segments, JpegMarker::comment, "")) {
        metadata.texts.emplace_back("Comment", as_utf8(comment));
    }
    return metadata;
}

Segments segments_with(const Metadata& metadata) {
    Segments segments;
    append_segments(segments, JpegMarker::app1, exif_header, metadata.exif);
    append_xmp(segments, metadata.xmp);
    if (!metadata.iptc.empty()) {
        append_segments(segments, JpegMarker::app13, photoshop_header,
                        photoshop_resources_with(metadata.iptc).substr(photoshop_header.size()));
    }
    for (const std::string& comment : comments_in(metadata)) {
        append_segments(segments, JpegMarker::comment, "", comment);
    }
    return segments;
}

std::vector<FurtherPicture> further_pictures(const Segments& segments, std::string_view header) {
    const auto indexes = payloads(segments, JpegMarker::app2, multi_picture_identifier);
    if (indexes.empty()) {
        return {};
    }
    // The index is a TIFF structure, and its offsets count from its own start.
    const auto origin = static_cast<std::int64_t>(header.find(indexes.front()));
    constexpr int entries_tag = 0xB002;
    const std::vector<std::uint32_t> words =
        ExifTags(indexes.front()).words(EXIF_IFD_0, entries_tag);

    // An entry has attributes, a size, an offset, and the numbers of dependent images.
    constexpr std::size_t entry_words = 4;
    constexpr std::uint32_t undefined_class = 0;
    constexpr std::uint32_t multi_frame_class = 2;
    std::vector<FurtherPicture> pictures;
    for (std::size_t i = entry_words; i + entry_words <= words.size(); i += entry_words) {
        const std::uint32_t type_class = (words[i] >> 16) & 0xFF;
        if (type_class == undefined_class || type_class == multi_frame_class) {
            pictures.push_back({origin + words[i + 2], type_class == multi_frame_class});
        }
    }
    return pictures;
}

bool marks_auxiliary_image(const Segments& segments) {
    const std::string xmp = xmp_in_segments(segments);
    const auto is_in_xmp = [&](const char* name) { return xmp.find(name) != std::string::npos; };
    return is_in_xmp("hdrgm:") || is_in_xmp("AuxiliaryImageType") ||
           !payloads(segments, JpegMarker::app2, "urn:iso:std:iso:ts:21496").empty();
}

}  // namespace polyglaze::cli

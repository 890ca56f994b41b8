#include "metadata/xmp_equivalents.hpp"

#include <exempi/xmpconsts.h>
#include <libiptcdata/iptc-tag.h>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/common/embedded_metadata.hpp"
#include "metadata/iptc.hpp"
#include "metadata/xmp_tree.hpp"

namespace polyglaze::cli {
namespace {

/// An XMP property, with the equivalent IPTC dataset and PNG keyword.
struct XmpEquivalent {
    const char* schema;
    const char* name;
    XmpForm form;
    std::optional<IptcTag> dataset;
    std::string_view keyword = {};
};

constexpr auto xmp_equivalents = std::to_array<XmpEquivalent>({
    {NS_DC, "title", XmpForm::languages, IPTC_TAG_OBJECT_NAME, "Title"},
    {NS_DC, "description", XmpForm::languages, IPTC_TAG_CAPTION, "Description"},
    {NS_DC, "rights", XmpForm::languages, IPTC_TAG_COPYRIGHT_NOTICE, "Copyright"},
    {NS_DC, "creator", XmpForm::sequence, IPTC_TAG_BYLINE, "Author"},
    {NS_DC, "subject", XmpForm::bag, IPTC_TAG_KEYWORDS},
    {NS_EXIF, "UserComment", XmpForm::languages, std::nullopt, "Comment"},
    {NS_XAP, "CreatorTool", XmpForm::simple, IPTC_TAG_ORIGINATING_PROGRAM, "Software"},
    {NS_PHOTOSHOP, "Headline", XmpForm::simple, IPTC_TAG_HEADLINE},
    {NS_PHOTOSHOP, "Credit", XmpForm::simple, IPTC_TAG_CREDIT},
    {NS_PHOTOSHOP, "Source", XmpForm::simple, IPTC_TAG_SOURCE},
    {NS_PHOTOSHOP, "AuthorsPosition", XmpForm::simple, IPTC_TAG_BYLINE_TITLE},
    {NS_PHOTOSHOP, "CaptionWriter", XmpForm::simple, IPTC_TAG_WRITER_EDITOR},
    {NS_PHOTOSHOP, "Instructions", XmpForm::simple, IPTC_TAG_SPECIAL_INSTRUCTIONS},
    {NS_PHOTOSHOP, "TransmissionReference", XmpForm::simple, IPTC_TAG_ORIG_TRANS_REF},
    {NS_PHOTOSHOP, "City", XmpForm::simple, IPTC_TAG_CITY},
    {NS_PHOTOSHOP, "State", XmpForm::simple, IPTC_TAG_STATE},
    {NS_PHOTOSHOP, "Country", XmpForm::simple, IPTC_TAG_COUNTRY_NAME},
    {NS_IPTC4XMP, "Location", XmpForm::simple, IPTC_TAG_SUBLOCATION},
    {NS_IPTC4XMP, "CountryCode", XmpForm::simple, IPTC_TAG_COUNTRY_CODE},
});

std::vector<std::string> texts_for(const XmpEquivalent& property, const Metadata& metadata) {
    std::vector<std::string> texts;
    if (property.dataset) {
        for (const std::string& value : iptc_values(metadata.iptc, *property.dataset)) {
            texts.push_back(as_utf8(value));
        }
    }
    for (const auto& [keyword, text] : metadata.texts) {
        if (!keyword.empty() && keyword == property.keyword) {
            texts.push_back(text);
        }
    }
    return texts;
}

}  // namespace

std::string xmp_with_iptc_and_texts(const Metadata& metadata) {
    if (metadata.iptc.empty() && metadata.texts.empty()) {
        return metadata.xmp;
    }
    XmpTree tree(metadata.xmp);
    for (const XmpEquivalent& property : xmp_equivalents) {
        tree.add(property.schema, property.name, property.form, texts_for(property, metadata));
    }
    return tree.is_changed() ? tree.serialize() : metadata.xmp;
}

}  // namespace polyglaze::cli

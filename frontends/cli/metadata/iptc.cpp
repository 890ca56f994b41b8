#include "metadata/iptc.hpp"

#include <libiptcdata/iptc-data.h>
#include <libiptcdata/iptc-dataset.h>
#include <libiptcdata/iptc-jpeg.h>
#include <libiptcdata/iptc-tag.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "metadata/revision.hpp"

namespace polyglaze::cli {
namespace {

using IptcHandle = std::unique_ptr<IptcData, decltype(&iptc_data_unref)>;

const unsigned char* iptc_bytes(std::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.data());
}

IptcHandle new_iptc_data() {
    IptcHandle data(iptc_data_new(), iptc_data_unref);
    if (!data) {
        throw std::bad_alloc();
    }
    return data;
}

/// Removes the datasets with those tags. Returns whether there were any.
bool remove_datasets(IptcData& data, std::initializer_list<IptcTag> tags) {
    const unsigned count = data.count;
    for (const IptcTag tag : tags) {
        while (IptcDataSet* dataset = iptc_data_get_dataset(&data, IPTC_RECORD_APP_2, tag)) {
            iptc_data_remove_dataset(&data, dataset);
        }
    }
    return data.count != count;
}

/// Updates the dataset that says whether the image is landscape, portrait or square. Returns false
/// if there is no such dataset.
bool update_shape(IptcData& data, const Revision& revision) {
    IptcDataSet* dataset =
        iptc_data_get_dataset(&data, IPTC_RECORD_APP_2, IPTC_TAG_IMAGE_ORIENTATION);
    if (dataset == nullptr) {
        return false;
    }
    const char* oblong = revision.width > revision.height ? "L" : "P";
    const char* shape = revision.width == revision.height ? "S" : oblong;
    iptc_dataset_set_data(dataset, iptc_bytes(shape), 1, IPTC_DONT_VALIDATE);
    return true;
}

std::string serialize_iptc(IptcData& data) {
    unsigned char* bytes = nullptr;
    unsigned size = 0;
    const int status = iptc_data_save(&data, &bytes, &size);
    const auto free_bytes = [&](unsigned char* buffer) { iptc_data_free_buf(&data, buffer); };
    const std::unique_ptr<unsigned char, decltype(free_bytes)> owner(bytes, free_bytes);
    if (status < 0) {
        throw std::bad_alloc();
    }
    return {bytes, bytes + size};
}

}  // namespace

std::string iptc_in_photoshop_resources(std::string_view resources) {
    std::string segment(resources.starts_with(photoshop_header) ? "" : photoshop_header);
    segment += resources;
    unsigned size = 0;
    const int start = iptc_jpeg_ps3_find_iptc(iptc_bytes(segment), segment.size(), &size);
    return start > 0 ? segment.substr(std::min<std::size_t>(start, segment.size()), size) : "";
}

std::string photoshop_resources_with(std::string_view iptc) {
    constexpr std::size_t most_header_bytes = 64;
    std::string segment(iptc.size() + most_header_bytes, '\0');
    const int size =
        iptc_jpeg_ps3_save_iptc(nullptr, 0, iptc_bytes(iptc), iptc.size(),
                                reinterpret_cast<unsigned char*>(segment.data()), segment.size());
    return size > 0 ? segment.substr(0, size) : std::string(photoshop_header);
}

std::vector<std::string> iptc_values(std::string_view iptc, IptcTag tag) {
    const IptcHandle data = new_iptc_data();
    iptc_data_load(data.get(), iptc_bytes(iptc), iptc.size());
    std::vector<std::string> values;
    for (const IptcDataSet* dataset : std::span(data->datasets, data->count)) {
        if (dataset->record == IPTC_RECORD_APP_2 && dataset->tag == tag) {
            values.emplace_back(dataset->data, dataset->data + dataset->size);
        }
    }
    return values;
}

void revise_iptc(std::string& iptc, const Revision& revision) {
    if (iptc.empty()) {
        return;
    }
    const IptcHandle data = new_iptc_data();
    const bool is_whole = iptc_data_load(data.get(), iptc_bytes(iptc), iptc.size()) == 0;
    const bool had_preview = remove_datasets(
        *data, {IPTC_TAG_PREVIEW_FORMAT, IPTC_TAG_PREVIEW_FORMAT_VER, IPTC_TAG_PREVIEW_DATA});
    const bool has_shape = update_shape(*data, revision);
    if (!revision.keeps_private) {
        remove_datasets(*data, {IPTC_TAG_CONTENT_LOC_CODE, IPTC_TAG_CONTENT_LOC_NAME, IPTC_TAG_CITY,
                                IPTC_TAG_SUBLOCATION, IPTC_TAG_STATE, IPTC_TAG_COUNTRY_CODE,
                                IPTC_TAG_COUNTRY_NAME});
    }
    if (!revision.keeps_private || (is_whole && (had_preview || has_shape))) {
        iptc = serialize_iptc(*data);
    }
}

}  // namespace polyglaze::cli

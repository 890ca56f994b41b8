#include "metadata/tiff_directory.hpp"

#include <tiff.h>
#include <tiffio.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "metadata/tag.hpp"

namespace polyglaze::cli {
namespace {

/// The field's type in the file, or nullopt for offsets and for the 64-bit integers that only
/// BigTIFF has.
std::optional<TagType> type_in_file(const TIFFField* field) {
    const TIFFDataType type = TIFFFieldDataType(field);
    if (type < TIFF_BYTE || type > TIFF_DOUBLE) {
        return std::nullopt;
    }
    return static_cast<TagType>(type);
}

/// libtiff keeps rationals as floats or doubles.
TagType type_in_memory(const TIFFField* field) {
    const TagType type = *type_in_file(field);
    if (type != TagType::rational && type != TagType::signed_rational) {
        return type;
    }
    return TIFFFieldSetGetSize(field) == sizeof(double) ? TagType::f64 : TagType::f32;
}

Tag converted(const Tag& tag, TagType type) {
    if (tag.type == type || (value_size(tag.type) == 1 && value_size(type) == 1)) {
        return {type, tag.data};
    }
    const double precision = tag.type == TagType::f32 ? std::numeric_limits<float>::epsilon()
                                                      : std::numeric_limits<double>::epsilon();
    return number_tag(type, numbers_of(tag), precision);
}

template <class Count>
std::string get_counted_values(TIFF* tiff, std::uint32_t id, std::size_t size) {
    Count count = 0;
    const char* values = nullptr;
    const bool is_set = TIFFGetField(tiff, id, &count, &values) == 1 && values != nullptr;
    return is_set ? std::string(values, count * size) : "";
}

/// The field's values as they are in memory.
std::string get_values(TIFF* tiff, const TIFFField* field) {
    const std::uint32_t id = TIFFFieldTag(field);
    const std::size_t size = value_size(type_in_memory(field));
    const int count = TIFFFieldReadCount(field);
    const bool is_text = TIFFFieldDataType(field) == TIFF_ASCII;
    if (TIFFFieldPassCount(field) != 0) {
        return count == TIFF_VARIABLE2 ? get_counted_values<std::uint32_t>(tiff, id, size)
                                       : get_counted_values<std::uint16_t>(tiff, id, size);
    }
    if (count == 1 && !is_text) {
        double any_value = 0;
        TIFFGetField(tiff, id, &any_value);
        return {reinterpret_cast<const char*>(&any_value), size};
    }
    const char* values = nullptr;
    if ((count < 1 && !is_text) || TIFFGetField(tiff, id, &values) != 1 || values == nullptr) {
        return {};
    }
    return is_text ? text_tag(values).data : std::string(values, count * size);
}

/// The field for a tag. If libtiff does not know the tag, this defines it.
const TIFFField* field_for(TIFF* tiff, std::uint32_t id, TagType type) {
    if (TIFFFindField(tiff, id, TIFF_ANY) == nullptr) {
        static std::string name = "Private";  // libtiff keeps the pointer.
        const TIFFFieldInfo info{.field_tag = id,
                                 .field_readcount = TIFF_VARIABLE2,
                                 .field_writecount = TIFF_VARIABLE2,
                                 .field_type = static_cast<TIFFDataType>(type),
                                 .field_bit = FIELD_CUSTOM,
                                 .field_oktochange = 1,
                                 .field_passcount = 1,
                                 .field_name = name.data()};
        TIFFMergeFieldInfo(tiff, &info, 1);
    }
    return TIFFFindField(tiff, id, TIFF_ANY);
}

void set_single_value(TIFF* tiff, std::uint32_t id, const Tag& tag) {
    const double number = numbers_of(tag).front();
    if (tag.type == TagType::f32 || tag.type == TagType::f64) {
        TIFFSetField(tiff, id, number);
    } else if (tag.type == TagType::u32) {
        TIFFSetField(tiff, id, static_cast<std::uint32_t>(number));
    } else {
        TIFFSetField(tiff, id, static_cast<int>(number));
    }
}

void set_values(TIFF* tiff, const TIFFField* field, const Tag& tag) {
    const std::uint32_t id = TIFFFieldTag(field);
    const auto count = static_cast<int>(tag.data.size() / value_size(tag.type));
    const int wanted_count = TIFFFieldWriteCount(field);
    if (TIFFFieldPassCount(field) != 0) {
        TIFFSetField(tiff, id, count, tag.data.data());
    } else if (tag.type == TagType::ascii || (count == wanted_count && count > 1)) {
        TIFFSetField(tiff, id, tag.data.c_str());
    } else if (wanted_count == 1) {
        set_single_value(tiff, id, tag);
    }
}

}  // namespace

Directory get_custom_tags(TIFF* tiff, bool (*is_wanted)(std::uint32_t id)) {
    Directory tags;
    for (int i = 0; i < TIFFGetTagListCount(tiff); ++i) {
        const std::uint32_t id = TIFFGetTagListEntry(tiff, i);
        const TIFFField* field = TIFFFindField(tiff, id, TIFF_ANY);
        if (!is_wanted(id) || field == nullptr || !type_in_file(field)) {
            continue;
        }
        const Tag values{type_in_memory(field), get_values(tiff, field)};
        if (!values.data.empty()) {
            tags.emplace(id, converted(values, *type_in_file(field)));
        }
    }
    return tags;
}

void set_custom_tags(TIFF* tiff, const Directory& tags) {
    for (const auto& [id, tag] : tags) {
        const TIFFField* field = field_for(tiff, id, tag.type);
        if (field == nullptr || !type_in_file(field)) {
            continue;
        }
        const Tag values = converted(tag, type_in_memory(field));
        if (!values.data.empty()) {
            set_values(tiff, field, values);
        }
    }
}

}  // namespace polyglaze::cli

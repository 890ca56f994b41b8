#include "metadata/exif_block.hpp"

#include <libexif/exif-byte-order.h>
#include <libexif/exif-content.h>
#include <libexif/exif-data.h>
#include <libexif/exif-entry.h>
#include <libexif/exif-format.h>
#include <libexif/exif-ifd.h>
#include <libexif/exif-log.h>
#include <libexif/exif-mem.h>
#include <libexif/exif-tag.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "metadata/tag.hpp"

namespace polyglaze::cli {
namespace {

using ExifHandle = std::unique_ptr<ExifData, decltype(&exif_data_unref)>;
using ExifAllocator = std::unique_ptr<ExifMem, decltype(&exif_mem_unref)>;

/// Microsoft's tag for the distance by which the maker note has been moved.
constexpr std::uint32_t offset_schema_tag = 0xEA1D;

template <class Pointer>
Pointer allocated(Pointer pointer) {
    if (pointer == nullptr) {
        throw std::bad_alloc();
    }
    return pointer;
}

/// An `ExifData` that libexif reads and writes verbatim, without adding, dropping or rebuilding any
/// tag.
ExifHandle new_exif_data(ExifMem& allocator) {
    ExifHandle data(allocated(exif_data_new_mem(&allocator)), exif_data_unref);
    exif_data_unset_option(data.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
    exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_set_option(data.get(), EXIF_DATA_OPTION_DONT_CHANGE_MAKER_NOTE);
    return data;
}

ExifAllocator new_exif_allocator() {
    return {allocated(exif_mem_new_default()), exif_mem_unref};
}

/// Makes libexif set `is_damaged` if it finds a damaged directory.
void watch_for_damage(ExifData& data, bool& is_damaged) {
    const auto note = [](ExifLog*, ExifLogCode code, const char* domain, const char*, va_list,
                         void* flag) {
        if (code == EXIF_LOG_CODE_CORRUPT_DATA && std::string_view(domain) == "ExifData") {
            *static_cast<bool*>(flag) = true;
        }
    };
    const std::unique_ptr<ExifLog, decltype(&exif_log_unref)> log(allocated(exif_log_new()),
                                                                  exif_log_unref);
    exif_log_set_func(log.get(), note, &is_damaged);
    exif_data_log(&data, log.get());
}

Directory directory_of(const ExifContent& content, std::endian byte_order) {
    Directory directory;
    for (const ExifEntry* entry : std::span(content.entries, content.count)) {
        if (entry->format > EXIF_FORMAT_DOUBLE) {
            continue;
        }
        Tag tag{static_cast<TagType>(entry->format), {entry->data, entry->data + entry->size}};
        if (byte_order != std::endian::native) {
            swap_bytes(tag);
        }
        directory.emplace(entry->tag, std::move(tag));
    }
    return directory;
}

/// Builds one block. libexif stores the values in the order in which they are added.
class ExifWriter {
public:
    explicit ExifWriter(std::endian byte_order) : byte_order_(byte_order) {
        const bool is_big = byte_order == std::endian::big;
        exif_data_set_byte_order(data_.get(),
                                 is_big ? EXIF_BYTE_ORDER_MOTOROLA : EXIF_BYTE_ORDER_INTEL);
    }

    /// Does nothing if the directory has that tag already.
    void add(ExifIfd ifd, std::uint32_t id, Tag tag) {
        if (byte_order_ != std::endian::native) {
            swap_bytes(tag);
        }
        const std::unique_ptr<ExifEntry, decltype(&exif_entry_unref)> entry(
            allocated(exif_entry_new_mem(allocator_.get())), exif_entry_unref);
        entry->tag = static_cast<ExifTag>(id);
        entry->format = static_cast<ExifFormat>(tag.type);
        entry->components = tag.data.size() / value_size(tag.type);
        entry->size = tag.data.size();
        entry->data = static_cast<unsigned char*>(
            allocated(exif_mem_alloc(allocator_.get(), entry->size + 1)));
        std::ranges::copy(tag.data, entry->data);
        exif_content_add_entry(data_->ifd[ifd], entry.get());
    }

    void add(ExifIfd ifd, const Directory& directory) {
        for (const auto& [id, tag] : directory) {
            add(ifd, id, tag);
        }
    }

    std::string bytes() const {
        unsigned char* start = nullptr;
        unsigned size = 0;
        exif_data_save_data(data_.get(), &start, &size);
        const auto release = [&](unsigned char* block) { exif_mem_free(allocator_.get(), block); };
        const std::unique_ptr<unsigned char, decltype(release)> owner(allocated(start), release);
        return {start + exif_header.size(), start + size};
    }

private:
    std::endian byte_order_;
    ExifAllocator allocator_ = new_exif_allocator();
    ExifHandle data_ = new_exif_data(*allocator_);
};

/// Writes the block. The padding and the maker note come first in their directory, so that the note
/// can be put at almost any offset.
std::string write_exif(const ExifBlock& block) {
    ExifWriter writer(block.byte_order);
    for (const std::uint32_t id : {EXIF_TAG_PADDING, EXIF_TAG_MAKER_NOTE}) {
        if (block.photo.contains(id)) {
            writer.add(EXIF_IFD_EXIF, id, block.photo.at(id));
        }
    }
    writer.add(EXIF_IFD_0, block.image);
    writer.add(EXIF_IFD_EXIF, block.photo);
    writer.add(EXIF_IFD_GPS, block.gps);
    writer.add(EXIF_IFD_INTEROPERABILITY, block.interoperability);
    return writer.bytes();
}

/// Whether the maker note's offsets count from its own start, so that it can be moved.
bool is_self_contained(const Tag& maker_note) {
    using namespace std::string_view_literals;
    constexpr std::array signatures{"Nikon\0\2"sv, "FUJIFILM"sv,  "Apple iOS"sv, "OLYMPUS\0"sv,
                                    "OM SYSTEM"sv, "PENTAX \0"sv, "HDRP"sv};
    return std::ranges::any_of(signatures, [&](std::string_view signature) {
        return maker_note.data.starts_with(signature);
    });
}

/// How far writing the block would move its maker note.
std::ptrdiff_t maker_note_shift(const ExifBlock& block) {
    const std::size_t offset = write_exif(block).find(block.photo.at(EXIF_TAG_MAKER_NOTE).data);
    return static_cast<std::ptrdiff_t>(offset - *block.maker_note_offset);
}

/// Pads the block until its maker note is back at its original offset. Returns false if that is
/// impossible.
bool pad_before_maker_note(ExifBlock& block) {
    constexpr std::ptrdiff_t least_padding = 6;  // Shorter values are stored inside their entry.
    block.photo.erase(EXIF_TAG_PADDING);
    if (maker_note_shift(block) == 0) {
        return true;
    }
    std::string& padding = block.photo[EXIF_TAG_PADDING].data;
    padding.resize(least_padding);
    padding.resize(least_padding + std::max<std::ptrdiff_t>(-maker_note_shift(block), 0));
    if (maker_note_shift(block) == 0) {
        return true;
    }
    block.photo.erase(EXIF_TAG_PADDING);
    return false;
}

/// Keeps the offsets inside the maker note valid, or else records by how much they are off.
void place_maker_note(ExifBlock& block) {
    if (pad_before_maker_note(block)) {
        return;
    }
    Tag& schema =
        block.photo.try_emplace(offset_schema_tag, number_tag(TagType::i32, 0)).first->second;
    const double earlier_shift = numbers_of(schema).at(0);
    schema = number_tag(TagType::i32, earlier_shift + static_cast<double>(maker_note_shift(block)));
}

}  // namespace

ExifBlock parse_exif(std::string_view bytes) {
    ExifBlock block{.is_partial = bytes.size() > largest_exif_block};
    const ExifAllocator allocator = new_exif_allocator();
    const ExifHandle data = new_exif_data(*allocator);
    watch_for_damage(*data, block.is_partial);
    const std::string segment = std::string(exif_header).append(bytes);
    exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(segment.data()),
                        segment.size());

    const bool is_big = exif_data_get_byte_order(data.get()) == EXIF_BYTE_ORDER_MOTOROLA;
    block.byte_order = is_big ? std::endian::big : std::endian::little;
    block.image = directory_of(*data->ifd[EXIF_IFD_0], block.byte_order);
    block.photo = directory_of(*data->ifd[EXIF_IFD_EXIF], block.byte_order);
    block.gps = directory_of(*data->ifd[EXIF_IFD_GPS], block.byte_order);
    block.interoperability = directory_of(*data->ifd[EXIF_IFD_INTEROPERABILITY], block.byte_order);

    const auto note = block.photo.find(EXIF_TAG_MAKER_NOTE);
    if (note != block.photo.end() && value_size(note->second.type) == 1) {
        block.maker_note_offset = bytes.find(note->second.data);
    }
    return block;
}

std::string serialize_exif(ExifBlock block) {
    if (block.empty()) {
        return {};
    }
    const auto note = block.photo.find(EXIF_TAG_MAKER_NOTE);
    if (note != block.photo.end() && block.maker_note_offset && !is_self_contained(note->second)) {
        place_maker_note(block);
    }
    return write_exif(block);
}

void remove_immovable_maker_note(Directory& photo) {
    const auto note = photo.find(EXIF_TAG_MAKER_NOTE);
    if (note != photo.end() && !is_self_contained(note->second)) {
        photo.erase(note);
    }
}

}  // namespace polyglaze::cli

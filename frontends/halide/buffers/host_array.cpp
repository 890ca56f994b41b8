#include "buffers/host_array.hpp"

#include <cstring>

#include "base/bulk_copy.hpp"
#include "base/fail.hpp"

namespace polyglaze::halide {
namespace {

using compute::Rectangle;

template <class To, class From>
void convert(const HostArray& to, const HostArray& from, const Rectangle& rectangle) {
    To* const first_to = reinterpret_cast<To*>(to.data) + rectangle.to.offset;
    const From* const first_from = reinterpret_cast<const From*>(from.data) + rectangle.from.offset;
    const std::uint64_t length = rectangle.length;
    for (std::uint64_t row = 0; row < rectangle.rows; ++row) {
        const From* const source = first_from + row * rectangle.from.pitch;
        To* const target = first_to + row * rectangle.to.pitch;
        for (std::uint64_t index = 0; index < length; ++index) {
            // Copied as bytes, since the entries may be objects of another type.
            From element;
            std::memcpy(&element, source + index, sizeof element);
            const auto converted = static_cast<To>(element);  // NOLINT(*-signed-char-misuse)
            std::memcpy(target + index, &converted, sizeof converted);
        }
    }
}

using Converter = void (*)(const HostArray&, const HostArray&, const Rectangle&);

template <class Signed>
Converter between_word_and(const HostArray& to, const HostArray& from) {
    using Unsigned = std::make_unsigned_t<Signed>;
    if (to.size == from.size) {
        return convert<Unsigned, Unsigned>;
    }
    if (to.size < from.size) {
        return convert<Unsigned, std::uint32_t>;
    }
    return from.code == halide_type_t::signed_integer ? convert<std::int32_t, Signed>
                                                      : convert<std::uint32_t, Unsigned>;
}

Converter converter_for(const HostArray& to, const HostArray& from) {
    const auto is_half = [](const HostArray& array) {
        return array.size == 2 && array.code == halide_type_t::floating_point;
    };
    if (to.size != from.size && (is_half(to) || is_half(from))) {
        return is_half(to) ? convert<_Float16, float> : convert<float, _Float16>;
    }
    switch (std::min(to.size, from.size)) {
        case 1: return between_word_and<std::int8_t>(to, from);
        case 2: return between_word_and<std::int16_t>(to, from);
        case 4: return convert<std::uint32_t, std::uint32_t>;
        case 8: return convert<std::uint64_t, std::uint64_t>;
        default: base::fail(ErrorCode::unsupported, "an element has {} bytes", to.size);
    }
}

template <class Copy>
void copy_rows(std::byte* to, const std::byte* from, const hal::RowCopy& rows, const Copy& copy) {
    for (std::uint64_t row = 0; row < rows.rows; ++row) {
        copy(to + rows.to.offset + row * rows.to.pitch,
             from + rows.from.offset + row * rows.from.pitch, rows.row_bytes);
    }
}

}  // namespace

void copy_elements(const HostArray& to, const HostArray& from, const Rectangle& rectangle,
                   Bulk bulk) {
    constexpr std::uint64_t worth_a_call = 8;
    if (to.size != from.size || rectangle.length < worth_a_call) {
        converter_for(to, from)(to, from, rectangle);
    } else if (bulk == Bulk::yes) {
        copy_rows(to.data, from.data, rectangle.in_bytes(to.size), base::BulkCopy());
    } else {
        copy_rows(to.data, from.data, rectangle.in_bytes(to.size), std::memmove);
    }
}

HostView HostView::of(const halide_buffer_t& buffer) {
    if (buffer.host == nullptr) {
        base::fail(ErrorCode::invalid_argument, "the buffer has no memory on the host");
    }
    ElementLayout layout = ElementLayout::of(buffer);
    const std::size_t size = buffer.type.bytes();
    return {{buffer.host - layout.offset * size, size, buffer.type.code}, std::move(layout)};
}

void copy(const HostView& to, const HostView& from) {
    for (const Rectangle& rectangle : rectangles_between(to.layout, from.layout)) {
        copy_elements(to.array, from.array, rectangle);
    }
}

}  // namespace polyglaze::halide

#include "handles.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

namespace {

std::optional<Device> device_if_any(const pgz_device* device) {
    return device != nullptr ? std::optional(device->value) : std::nullopt;
}

}  // namespace

pgz_status pgz_buffer_new(uint64_t x, uint64_t y, uint64_t z, uint64_t element_size,
                          pgz_buffer** buffer) {
    return produce(buffer, [&] { return Buffer({x, y, z}, element_size); });
}

pgz_status pgz_buffer_crop(const pgz_buffer* buffer, pgz_axis axis, uint64_t first, uint64_t count,
                           pgz_buffer** view) {
    return produce(view, [&] {
        return value_of(buffer, "buffer").crop(enumerator(axis, Axis::z, "axis"), first, count);
    });
}

pgz_status pgz_buffer_slice(const pgz_buffer* buffer, pgz_axis axis, uint64_t index,
                            pgz_buffer** view) {
    return produce(view, [&] {
        return value_of(buffer, "buffer").slice(enumerator(axis, Axis::z, "axis"), index);
    });
}

pgz_status pgz_buffer_reshape(const pgz_buffer* buffer, uint64_t x, uint64_t y, uint64_t z,
                              uint64_t element_size, pgz_buffer** view) {
    return produce(view, [&] {
        return value_of(buffer, "buffer").reshape({x, y, z}, element_size);
    });
}

pgz_status pgz_buffer_get_info(const pgz_buffer* buffer, pgz_buffer_info* info) {
    return guarded([&] {
        const Buffer& known = value_of(buffer, "buffer");
        const auto [x, y, z] = known.shape();
        write_struct(
            {.shape = {x, y, z}, .element_size = known.element_size(), .size = known.size()}, info,
            "info");
    });
}

pgz_status pgz_buffer_write(const pgz_buffer* buffer, const void* elements, uint64_t size) {
    return guarded([&] { value_of(buffer, "buffer").write(non_null(elements, "elements"), size); });
}

pgz_status pgz_buffer_read(const pgz_buffer* buffer, void* elements, uint64_t size) {
    return guarded([&] { value_of(buffer, "buffer").read(non_null(elements, "elements"), size); });
}

pgz_status pgz_buffer_copy(const pgz_buffer* source, const pgz_buffer* destination,
                           const pgz_device* device, pgz_event** event) {
    return produce_if_wanted(event, [&] {
        return value_of(source, "source")
            .copy_to(value_of(destination, "destination"), device_if_any(device));
    });
}

pgz_status pgz_buffer_fill(const pgz_buffer* buffer, const void* pattern, size_t size,
                           const pgz_device* device, pgz_event** event) {
    return produce_if_wanted(event, [&] {
        return value_of(buffer, "buffer")
            .fill(Bytes(bytes_of(pattern, size, "pattern")), device_if_any(device));
    });
}

pgz_status pgz_buffer_map(const pgz_buffer* buffer, pgz_map_mode mode, pgz_mapping** mapping) {
    return produce(mapping, [&] {
        return value_of(buffer, "buffer").map(enumerator(mode, MapMode::overwrite, "mode"));
    });
}

pgz_status pgz_mapping_get_info(const pgz_mapping* mapping, pgz_mapping_info* info) {
    return guarded([&] {
        const Mapping& known = value_of(mapping, "mapping");
        const auto [x, y, z] = known.strides();
        write_struct({.data = known.data(), .strides = {x, y, z}}, info, "info");
    });
}

pgz_status pgz_texture_new(uint64_t width, uint64_t height, pgz_texel_type type, int32_t channels,
                           pgz_texture** texture) {
    return produce(texture, [&] {
        return Texture(width, height, {enumerator(type, TexelType::f32, "type"), channels});
    });
}

pgz_status pgz_texture_get_texels(const pgz_texture* texture, pgz_buffer** texels) {
    return produce(texels, [&] { return value_of(texture, "texture").texels(); });
}

#include "arguments.hpp"
#include "handles.hpp"
#include "pixels.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

pgz_status pgz_image_from_view(const pgz_view* pixels, pgz_image** image) {
    return produce(image, [&] { return Image(view_of(pixels, "pixels")); });
}

pgz_status pgz_image_from_part(int64_t width, int64_t height, const pgz_view* part, int64_t x,
                               int64_t y, pgz_image** image) {
    return produce(image,
                   [&] { return Image::from_part(width, height, view_of(part, "part"), x, y); });
}

pgz_status pgz_image_from_callback(int64_t width, int64_t height, pgz_format format,
                                   pgz_region_callback source, void* user,
                                   void (*destroy)(void* user), pgz_image** image) {
    return pgz_image_from_callback_in_space(width, height, format, nullptr, source, user, destroy,
                                            image);
}

pgz_status pgz_image_from_callback_in_space(int64_t width, int64_t height, pgz_format format,
                                            const pgz_color_space* color_space,
                                            pgz_region_callback source, void* user,
                                            void (*destroy)(void* user), pgz_image** image) {
    const auto destroy_state = [destroy](void* state) {
        if (destroy != nullptr) {
            destroy(state);
        }
    };
    std::shared_ptr<void> state;  // Created first, so that `user` is destroyed on any failure.
    if (const pgz_status status = guarded([&] { state.reset(user, destroy_state); });
        status != PGZ_OK) {
        return status;
    }
    return produce(image, [&] {
        non_null(source, "source");
        const auto supply = [source, state, format](const Region& region, const ImageView& view) {
            pass_strip(source, state.get(), region, view, format, "source");
        };
        return Image::from_callback(width, height, format_of(format, color_space), supply);
    });
}

pgz_status pgz_image_from_cube_file(const char* path, pgz_image** image) {
    return produce(image, [&] { return Image::from_cube_file(non_null(path, "path")); });
}

pgz_status pgz_image_apply(const pgz_image* image, const pgz_filter* filter,
                           const pgz_argument* arguments, size_t argument_count,
                           pgz_image** result) {
    return produce(result, [&] {
        return value_of(image, "image")
            .apply(value_of(filter, "filter"), filter_arguments(arguments, argument_count));
    });
}

pgz_status pgz_image_apply_builtin(const pgz_image* image, const char* name,
                                   const pgz_argument* arguments, size_t argument_count,
                                   pgz_image** result) {
    return produce(result, [&] {
        return value_of(image, "image")
            .apply(non_null(name, "name"), filter_arguments(arguments, argument_count));
    });
}

pgz_status pgz_image_get_info(const pgz_image* image, pgz_image_info* info) {
    return guarded([&] {
        const Image& known = value_of(image, "image");
        write_struct({.format = code_of(known.format()),
                      .is_reinterpreted = known.is_reinterpreted(),
                      .width = known.width(),
                      .height = known.height()},
                     info, "info");
    });
}

pgz_status pgz_image_get_region_needed(const pgz_image* image, const pgz_image* input,
                                       const pgz_region* region, pgz_region* needed) {
    return guarded([&] {
        const auto [x, y, width, height] = *non_null(region, "region");
        const Region found =
            value_of(image, "image").region_needed(value_of(input, "input"), {x, y, width, height});
        *non_null(needed, "needed") = {found.x, found.y, found.width, found.height};
    });
}

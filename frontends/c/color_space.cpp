#include "handles.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

pgz_status pgz_color_space_from_icc(const void* profile, size_t size, pgz_color_space** space) {
    return produce(space, [&] { return ColorSpace::from_icc(bytes_of(profile, size, "profile")); });
}

pgz_status pgz_color_space_from_cicp(int32_t primaries, int32_t transfer, pgz_color_space** space) {
    return produce(space, [&] { return ColorSpace::from_cicp({primaries, transfer}); });
}

pgz_status pgz_color_space_lab(pgz_color_space** space) {
    return produce(space, [] { return ColorSpace::lab(); });
}

pgz_status pgz_color_space_get_icc(const pgz_color_space* space, int32_t channels,
                                   const void** profile, size_t* size) {
    return guarded([&] {
        const std::span<const std::byte> bytes = value_of(space, "space").icc(channels);
        *non_null(profile, "profile") = bytes.data();
        *non_null(size, "size") = bytes.size();
    });
}

pgz_status pgz_color_space_get_cicp(const pgz_color_space* space, int32_t* primaries,
                                    int32_t* transfer) {
    return guarded([&] {
        const Cicp codes = value_of(space, "space").cicp().value_or(Cicp{0, 0});
        *non_null(primaries, "primaries") = codes.primaries;
        *non_null(transfer, "transfer") = codes.transfer;
    });
}

pgz_status pgz_image_get_color_space(const pgz_image* image, pgz_color_space** space) {
    return guarded([&] {
        *non_null(space, "space") = nullptr;
        if (ColorSpace known = value_of(image, "image").color_space()) {
            store_handle(space, [&] { return std::move(known); });
        }
    });
}

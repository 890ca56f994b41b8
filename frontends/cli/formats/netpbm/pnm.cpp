#include "formats/netpbm/pnm.hpp"

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "formats/common/encoding.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

std::uint32_t pnm_maxval_for(const Page& page) {
    const std::uint32_t whole = max_of_type(page.format.type);
    if (!page.bits) {
        return whole;
    }
    const auto* layout = std::any_cast<PnmLayout>(&page.layout);
    const bool fits =
        layout != nullptr && static_cast<int>(std::bit_width(layout->maxval)) == *page.bits;
    const std::uint32_t maxval = fits ? layout->maxval : max_of_bits(*page.bits);
    // The maxval also determines a sample's size in bytes, so the two must agree.
    return (maxval > 255) == (whole > 255) ? maxval : whole;
}

void write_pbm_row(std::FILE* file, std::span<const std::byte> greys) {
    std::vector<bit> bits(greys.size());
    std::ranges::transform(greys, bits.begin(), [](std::byte grey) {
        return std::to_integer<int>(grey) < 128 ? PBM_BLACK : PBM_WHITE;
    });
    call_netpbm([&] { pbm_writepbmrow(file, bits.data(), static_cast<int>(bits.size()), 0); });
}

void write_pnm_page(const StdioFile& file, const Page& page, PageReader& pages, bool is_bitmap) {
    const std::uint32_t maxval = is_bitmap ? 1 : pnm_maxval_for(page);
    const int grey_kind = is_bitmap ? RPBM_FORMAT : RPGM_FORMAT;
    const int kind = page.format.channels == 3 ? RPPM_FORMAT : grey_kind;
    call_netpbm([&] {
        pnm_writepnminit(file.get(), static_cast<int>(page.width), static_cast<int>(page.height),
                         maxval, kind, 0);
    });
    const SampleType type = page.format.type;
    for_each_row(pages, page, [&](std::span<std::uint8_t> row) {
        const std::span<std::byte> bytes = std::as_writable_bytes(row);
        if (is_bitmap) {
            write_pbm_row(file.get(), bytes);
            return;
        }
        rescale_samples(bytes, type, max_of_type(type), maxval);
        swap_big_endian(bytes, type);
        file.write(byte_view(row.data(), row.size()));
    });
}

enum class PnmBitmaps { never, if_one_bit, always };

template <PnmBitmaps bitmaps>
void encode_pnm(const std::filesystem::path& path, PageReader& pages,
                const EncoderOptions& /*options*/) {
    StdioFile file(path, "wb");
    for (int index = 0; index < pages.contents().pages; ++index) {
        const Page page = pages.open_page(index);
        const bool has_one_bit =
            page.bits == 1 && page.format.channels == 1 && page.format.type == SampleType::u8;
        const bool is_bitmap =
            bitmaps == PnmBitmaps::always || (bitmaps == PnmBitmaps::if_one_bit && has_one_bit);
        write_pnm_page(file, page, pages, is_bitmap);
    }
    file.close();
}

/// Whether the file starts with the magic number of a format's plain or raw form.
template <char plain, char raw>
bool has_pnm_signature(std::string_view start) {
    constexpr std::string_view separators = " \t\r\n#";
    return start.size() > 2 && start[0] == 'P' && (start[1] == plain || start[1] == raw) &&
           separators.find(start[2]) != std::string_view::npos;
}

Format pnm_kind(std::string name, std::string extension, bool (*has_signature)(std::string_view),
                Encode* encode, std::vector<int> channels) {
    return {.name = std::move(name),
            .extensions = {std::move(extension)},
            .has_signature = has_signature,
            .open = open_pnm,
            .encode = encode,
            .depths = {SampleType::u8, SampleType::u16},
            .u16_bits = {10, 12, 16},
            .channels = std::move(channels),
            .holds_pages = true,
            .has_basic_readers = true,
            .has_lossless = true};
}

}  // namespace

void call_netpbm(const std::function<void()>& call) {
    // libnetpbm has one error handler for the whole process.
    static std::mutex mutex;
    static std::string reason;
    const std::scoped_lock lock(mutex);
    pm_setusermessagefn([](const char* /*message*/) {});
    pm_setusererrormsgfn([](const char* message) { reason = message; });
    std::jmp_buf failure;
    if (setjmp(failure) != 0) {  // NOLINT(*-avoid-setjmp-longjmp): otherwise libnetpbm exits.
        pm_setjmpbuf(nullptr);
        throw std::runtime_error(reason);
    }
    pm_setjmpbuf(&failure);
    call();
    pm_setjmpbuf(nullptr);
}

Format pbm_format() {
    Format format =
        pnm_kind("PBM", ".pbm", has_pnm_signature<'1', '4'>, encode_pnm<PnmBitmaps::always>, {1});
    format.depths = {SampleType::u8};
    format.u16_bits = {16};
    return format;
}

Format pgm_format() {
    return pnm_kind("PGM", ".pgm", has_pnm_signature<'2', '5'>, encode_pnm<PnmBitmaps::never>, {1});
}

Format ppm_format() {
    return pnm_kind("PPM", ".ppm", has_pnm_signature<'3', '6'>, encode_pnm<PnmBitmaps::never>, {3});
}

Format pnm_format() {
    // Each file with this extension has the signature of one of the three kinds above.
    return pnm_kind("PNM", ".pnm", nullptr, encode_pnm<PnmBitmaps::if_one_bit>, {1, 3});
}

}  // namespace polyglaze::cli

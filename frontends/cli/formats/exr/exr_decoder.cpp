#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/exr/exr.hpp"
#include "pixel_buffer.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

/// Calls the library, and converts its exceptions to our errors.
template <class Call>
auto read_with_openexr(const Call& call) {
    try {
        return call();
    } catch (const Iex::BaseExc& error) {
        throw damaged(error.what());
    }
}

/// A channel's name without its layer, in lower case: "r" for "diffuse.R".
std::string exr_role_of(const std::string& channel) {
    const std::string role = lower_case(channel.substr(channel.rfind('.') + 1));
    const bool is_spelled_out =
        role == "red" || role == "green" || role == "blue" || role == "alpha";
    return is_spelled_out ? role.substr(0, 1) : role;
}

/// The channels' names: colors first, in their usual order, and alpha last.
std::vector<std::string> ordered_exr_channels(const Imf::Header& header) {
    std::vector<std::string> names;
    for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
        names.emplace_back(channel.name());
    }
    const auto rank = [](const std::string& name) {
        constexpr std::array colors{"r", "g", "b", "x", "y"};
        const std::string role = exr_role_of(name);
        return role == "a" ? std::ssize(colors) + 1
                           : std::ranges::find(colors, role) - colors.begin();
    };
    std::ranges::sort(names, {},
                      [&](const std::string& name) { return std::pair(rank(name), name); });
    return names;
}

bool has_luminance_and_chroma(const std::vector<std::string>& channels) {
    std::set<std::string> others(channels.begin(), channels.end());
    others.erase("A");
    return others == std::set<std::string>{"Y", "RY", "BY"};
}

/// The type that holds all channels exactly.
SampleType exr_sample_type(const Imf::Header& header) {
    std::set<Imf::PixelType> types;
    for (auto entry = header.channels().begin(); entry != header.channels().end(); ++entry) {
        if (entry.channel().xSampling != 1 || entry.channel().ySampling != 1) {
            throw std::runtime_error(fmt::format("its channel {} is subsampled", entry.name()));
        }
        types.insert(entry.channel().type);
    }
    if (!types.contains(Imf::UINT)) {
        return types.contains(Imf::FLOAT) ? SampleType::f32 : SampleType::f16;
    }
    if (types.size() > 1) {
        throw std::runtime_error("it has channels of both integers and floats");
    }
    return SampleType::u32;
}

ColorSpace exr_space_of(const Imf::Header& header) {
    if (!Imf::hasChromaticities(header)) {
        return {};
    }
    const Imf::Chromaticities& xy = Imf::chromaticities(header);
    return ColorSpace::from_chromaticities({{xy.red.x, xy.red.y},
                                            {xy.green.x, xy.green.y},
                                            {xy.blue.x, xy.blue.y},
                                            {xy.white.x, xy.white.y}},
                                           1.0);
}

Encoding exr_encoding_of(const ExrLayout& layout, SampleType type, const DecoderOptions& options) {
    std::vector<std::string> roles(layout.channels.size());
    std::ranges::transform(layout.channels, roles.begin(), exr_role_of);
    const bool has_alpha = roles.size() % 2 == 0 && roles.back() == "a";
    const bool is_rgb = roles.size() >= 3 && roles[0] == "r" && roles[1] == "g" && roles[2] == "b";
    const bool is_grey = roles[0] == "y" && roles.size() == (has_alpha ? 2 : 1);
    if (type == SampleType::u32 || (!is_rgb && !is_grey)) {
        return {.curve = Curve::data,
                .alpha = has_alpha && is_float(type) ? Alpha::premultiplied : Alpha::none};
    }
    const bool has_band = roles.size() == 4 && !has_alpha;
    return {.curve = Curve::unspecified,
            .alpha = has_band ? Alpha::none : Alpha::premultiplied,
            .space = tagged_space(options, [&] { return exr_space_of(layout.header); })};
}

/// The most rows that the library decodes together.
std::int64_t exr_chunk_rows(const Imf::Header& header) {
    if (header.hasTileDescription()) {
        return header.tileDescription().ySize;
    }
    return header.compression() >= Imf::DWAB_COMPRESSION ? 256 : 32;
}

class ExrDecoder : public PageReader {
public:
    ExrDecoder(const std::filesystem::path& path, const DecoderOptions& options)
        : path_(path), options_(options), file_(open_exr_parts(path)) {}

    Contents contents() const override { return {.pages = file_->parts()}; }

    Page open_page(int index) override {
        return read_with_openexr([&] {
            part_.reset();
            luminance_and_chroma_.reset();
            Page page = describe_part(file_->header(index));
            if (!file_->partComplete(index)) {
                throw std::runtime_error("it is truncated");
            }
            if (needs_rgb_rebuilt(file_->header(index))) {
                luminance_and_chroma_.emplace(path_.c_str());
            } else {
                part_.emplace(*file_, index);
            }
            return page;
        });
    }

    void read_rows(const ImageView& rows) override {
        const int last_row = corner_.y + static_cast<int>(rows.height) - 1;
        read_with_openexr([&] {
            if (part_) {
                part_->setFrameBuffer(exr_frame_buffer(rows, corner_, channels_));
                part_->readPixels(corner_.y, last_row);
            } else {
                read_luminance_and_chroma(rows);
            }
        });
        corner_.y = last_row + 1;
    }

private:
    bool needs_rgb_rebuilt(const Imf::Header& header) const {
        return file_->parts() == 1 && has_luminance_and_chroma(ordered_exr_channels(header));
    }

    Page describe_part(const Imf::Header& header) {
        if (header.hasType() && Imf::isDeepData(header.type())) {
            throw std::runtime_error("it has deep pixels");
        }
        channels_ = ordered_exr_channels(header);
        if (channels_.empty() || channels_.size() > 4) {
            throw std::runtime_error(fmt::format("it has {} channels, of 4 at most: {}",
                                                 channels_.size(), fmt::join(channels_, ", ")));
        }
        SampleType type = SampleType::f16;
        if (needs_rgb_rebuilt(header)) {
            std::ranges::copy(std::array{"R", "G", "B"}, channels_.begin());
        } else {
            type = exr_sample_type(header);
        }
        const ExrLayout layout{header, channels_};
        const Imath::Box2i& window = header.dataWindow();
        corner_ = window.min;
        Page page{.width = std::int64_t{window.max.x} - window.min.x + 1,
                  .height = std::int64_t{window.max.y} - window.min.y + 1,
                  .format = {.type = type,
                             .channels = static_cast<int>(channels_.size()),
                             .encoding = exr_encoding_of(layout, type, options_)},
                  .metadata = read_exr_metadata(header),
                  .layout = layout};
        // Check the file's size, since the library does not notice if a chunk unpacks to too few
        // bytes. No compression method up to ZIP beats Deflate's best ratio, and a pixel has at
        // least one 16-bit sample.
        if (header.compression() <= Imf::ZIP_COMPRESSION) {
            require_pixel_data(page, std::filesystem::file_size(path_),
                               best_deflate_ratio / sizeof(half));
        }
        // A chunk is in memory three times: compressed, unpacked and decoded.
        const auto row = static_cast<double>(row_bytes(page.width, page.format));
        require_memory(3 * row * static_cast<double>(exr_chunk_rows(header)), options_);
        return page;
    }

    void read_luminance_and_chroma(const ImageView& rows) {
        std::vector<Imf::Rgba> row(rows.width);
        const Imf::Slice slice = Imf::Slice::Make(Imf::HALF, row.data(), {corner_.x, 0}, rows.width,
                                                  1, sizeof(Imf::Rgba));
        luminance_and_chroma_->setFrameBuffer(reinterpret_cast<Imf::Rgba*>(slice.base), 1, 0);
        const std::size_t pixel_size = rows.format.channels * sizeof(half);
        auto* to = static_cast<char*>(rows.data);
        for (int y = 0; y < rows.height; ++y) {
            luminance_and_chroma_->readPixels(corner_.y + y);
            for (const Imf::Rgba& pixel : row) {
                to = std::copy_n(reinterpret_cast<const char*>(&pixel), pixel_size, to);
            }
        }
    }

    std::filesystem::path path_;
    DecoderOptions options_;
    std::unique_ptr<Imf::MultiPartInputFile> file_;
    std::optional<Imf::InputPart> part_;
    std::optional<Imf::RgbaInputFile> luminance_and_chroma_;  ///< Rebuilds RGB; `InputPart` cannot.
    std::vector<std::string> channels_;
    Imath::V2i corner_;  ///< The position of the next row's first pixel.
};

}  // namespace

std::unique_ptr<PageReader> open_exr(const std::filesystem::path& path,
                                     const DecoderOptions& options) {
    return read_with_openexr([&] { return std::make_unique<ExrDecoder>(path, options); });
}

}  // namespace polyglaze::cli

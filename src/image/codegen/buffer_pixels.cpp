#include "image/codegen/buffer_pixels.hpp"

#include <bit>
#include <numeric>
#include <optional>

#include "image/pixels/page_grid.hpp"

namespace polyglaze::image::codegen {
namespace {

using ir::Scalar;

int bits_in(SampleType type) {
    return 8 * static_cast<int>(sample_size(type));
}

Number sample_from_code(Number code, SampleType type) {
    return type == SampleType::f16 ? from_half_code(code) : from_unorm_code(code, bits_in(type));
}

/// Whether a pixel's samples are packed into words.
bool has_words(const PassKernel::Image& image) {
    return image.has_pixel_elements() && image.type != SampleType::f32 &&
           (image.packs_integers || image.type == SampleType::f16);
}

Scalar array_type_of(const PassKernel::Image& image) {
    if (image.type == SampleType::f32) {
        return Scalar::f32;
    }
    if (has_words(image)) {
        return Scalar::i32;
    }
    return image.type == SampleType::u8 ? Scalar::i8 : Scalar::i16;
}

ir::Array array_for(const PassKernel::Image& image, const std::string& name) {
    ir::Array array{.space = ir::Space::buffer,
                    .name = name,
                    .type = array_type_of(image),
                    .slot = image.buffer};
    if (image.prefetch.words != 0) {
        array.prefetch_slot = image.prefetch.offset;
    }
    return array;
}

/// A buffer that holds a rectangle of an image.
class PixelBuffer {
public:
    PixelBuffer(PassBuilder& builder, const PassKernel::Image& image, const std::string& name,
                std::optional<ColumnRuns> runs = std::nullopt)
        : builder_(&builder),
          image_(&image),
          name_(name),
          array_(builder.image_buffer(array_for(image, name))),
          runs_(runs) {}

    Number holds_runs() const {
        const KernelRect held = rect();
        const auto [origin, row_step] = addressing();
        const Number low_bits = (origin + offset_in_row(runs_->first)) | row_step;
        return (runs_->first >= held.first.x) & (runs_->end <= held.end.x) &
               (low_bits & (run_alignment() - 1)).equals(0);
    }

    Color load(const Vec2& pixel) const {
        const Vec2 nearest = rect().clamped(pixel);
        const Number index = index_of(runs_ ? Vec2{pixel.x, nearest.y} : nearest);
        Numbers channels = load_codes(index);
        if (!holds_floats()) {
            for (Number& channel : channels) {
                channel = sample_from_code(channel, image_->type);
            }
        }
        return color_of(channels, *image_);
    }

    void store(const Vec2& pixel, const Color& color) const {
        const Number index = index_of(pixel);
        Numbers channels = channels_of(color, *image_);
        if (!holds_floats()) {
            for (Number& channel : channels) {
                channel = sample_code(channel, image_->type);
            }
        }
        store_codes(index, channels);
    }

private:
    bool holds_floats() const { return image_->type == SampleType::f32; }

    KernelRect rect() const { return builder_->rect(image_->rect, name_ + "_rect"); }

    Numbers strides() const { return builder_->integers(image_->strides, name_ + "_strides"); }

    Vec2 addressing() const {
        return builder_->integer_pair(image_->addressing, name_ + "_addressing");
    }

    std::size_t elements_per_pixel() const {
        return image_->planar || image_->has_pixel_elements() ? 1 : image_->components.size();
    }

    Number offset_in_row(Number x) const {
        return image_->is_strided() ? x * strides()[0] : x * elements_per_pixel();
    }

    /// In elements: the widest access into which a run can be cut.
    std::size_t run_alignment() const {
        if (image_->is_strided() || image_->planar) {
            return 1;
        }
        constexpr std::size_t widest_access = 16;
        const std::size_t element =
            sample_size(image_->type) * (image_->has_pixel_elements() ? 4 : 1);
        return std::gcd(widest_access / element, runs_->length * elements_per_pixel());
    }

    /// The index of a pixel's first element.
    Number index_of(const Vec2& pixel) const {
        const auto [origin, row_step] = addressing();
        if (!runs_ || run_alignment() == 1) {
            const Number row = origin + pixel.y * row_step;
            return row + offset_in_row(pixel.x);
        }
        // The shifts change nothing, but show the alignment to the optimization passes.
        const int bits = std::countr_zero(run_alignment());
        const Number start = (origin + offset_in_row(runs_->first)) >> bits;
        const Number row = (start + pixel.y * (row_step >> bits)) << bits;
        return row + offset_in_row(pixel.x - runs_->first);
    }

    /// The index of a sample, given that of its pixel. For interleaved samples it is a sum with a
    /// constant, by which the vectorizer recognizes the accesses that it can merge.
    Number sample_index(Number pixel_index, std::size_t channel) const {
        if (image_->is_strided()) {
            return pixel_index + strides()[1] * channel;
        }
        if (!image_->planar) {
            return pixel_index + channel;
        }
        const KernelRect held = rect();
        const Vec2 size = held.end - held.first;
        return pixel_index + size.x * channel * size.y;
    }

    /// Gives a code for each channel, or the samples themselves if they are floats.
    Numbers load_codes(Number index) const {
        if (has_words(*image_)) {
            return unpack_codes(array_.load(index, sample_size(image_->type)),
                                bits_in(image_->type));
        }
        Numbers codes = image_->has_pixel_elements() ? array_.load(index, 4) : Numbers();
        while (codes.size() < image_->components.size()) {
            codes.push_back(array_[sample_index(index, codes.size())]);
        }
        return resized(codes, Scalar::i32);
    }

    void store_codes(Number index, const Numbers& codes) const {
        if (has_words(*image_)) {
            array_.store(index, pack_codes(codes, bits_in(image_->type)));
            return;
        }
        const Numbers samples = resized(codes, array_type_of(*image_));
        if (image_->has_pixel_elements()) {
            array_.store(index, samples);
            return;
        }
        for (std::size_t channel = 0; channel < samples.size(); ++channel) {
            array_.store(sample_index(index, channel), {samples[channel]});
        }
    }

    /// Converts codes to another type of integer, and leaves floats as they are.
    Numbers resized(Numbers codes, Scalar type) const {
        for (Number& code : codes) {
            code = holds_floats() ? code : code.to(type, ir::Op::convert_unsigned);
        }
        return codes;
    }

    PassBuilder* builder_;
    const PassKernel::Image* image_;
    std::string name_;
    ir::ArrayRef array_;
    std::optional<ColumnRuns> runs_;  // If set, it accesses only these columns.
};

/// Marks a pixel's page as read, and returns the pixel's position among the frames. Those form an
/// image that is one page wide.
Vec2 position_in_frames(const ir::ArrayRef& page_table, const Vec2& size, const Vec2& unclamped) {
    constexpr std::int64_t edge = PageGrid::edge;
    const Vec2 pixel{clamp(unclamped.x, 0, size.x - 1), clamp(unclamped.y, 0, size.y - 1)};
    const Vec2 page{pixel.x / edge, pixel.y / edge};
    const Vec2 corner{page.x * edge, page.y * edge};
    const Vec2 in_page = pixel - corner;

    const Number page_index = page.y * ((size.x + (edge - 1)) / edge) + page.x;
    const Number entry = page_table[page_index];
    only_if((entry & PageGrid::was_read).equals(0),
            [&] { page_table.store(page_index, {entry | PageGrid::was_read}); });

    const Number page_width = min(size.x - corner.x, edge);
    const Number index = in_page.y * page_width + in_page.x;
    const Number frame = entry >> PageGrid::flag_bits;
    return {index % edge, frame * edge + index / edge};
}

}  // namespace

Number sample_code(Number sample, SampleType type) {
    return type == SampleType::f16 ? half_code(sample) : unorm_code(sample, bits_in(type));
}

PixelLoader buffer_loader(PassBuilder& builder, const PassKernel::Image& image,
                          const std::string& name) {
    const PixelBuffer buffer(builder, image, name);
    if (!image.is_paged) {
        return [buffer](const Vec2& pixel) { return buffer.load(pixel); };
    }
    const ir::ArrayRef page_table =
        builder.bound_array(ir::Space::buffer, image.page_table, Scalar::i32, name + "_pages");
    return [&builder, &image, name, buffer, page_table](const Vec2& pixel) {
        const Vec2 size = builder.integer_pair(image.size, name + "_size");
        return buffer.load(position_in_frames(page_table, size, pixel));
    };
}

PixelWriter buffer_writer(PassBuilder& builder, const PassKernel::Image& image,
                          const std::string& name) {
    const PixelBuffer buffer(builder, image, name);
    return [buffer](const Vec2& pixel, const Color& color) { buffer.store(pixel, color); };
}

Number holds_runs(PassBuilder& builder, const PassKernel::Image& image, const ColumnRuns& runs) {
    return PixelBuffer(builder, image, "image", runs).holds_runs();
}

PixelLoader run_loader(PassBuilder& builder, const PassKernel::Image& image,
                       const ColumnRuns& runs) {
    const PixelBuffer buffer(builder, image, "input", runs);
    return [buffer](const Vec2& pixel) { return buffer.load(pixel); };
}

PixelWriter run_writer(PassBuilder& builder, const PassKernel::Image& image,
                       const ColumnRuns& runs) {
    const PixelBuffer buffer(builder, image, "output", runs);
    return [buffer](const Vec2& pixel, const Color& color) { buffer.store(pixel, color); };
}

}  // namespace polyglaze::image::codegen

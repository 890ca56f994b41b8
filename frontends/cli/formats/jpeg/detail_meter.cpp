#include "formats/jpeg/detail_meter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <span>

namespace polyglaze::cli {
namespace {

using Weights = std::array<std::int16_t, DCTSIZE2>;

/// The samples along each edge of a decoded block.
int reduced_block_edge(const jpeg_component_info& component) {
#if JPEG_LIB_VERSION >= 70
    return std::min(component.DCT_h_scaled_size, component.DCT_v_scaled_size);
#else
    return component.DCT_scaled_size;
#endif
}

/// How much of a cosine's amplitude is left when a block's edge is averaged down to `samples`. What
/// is left of a higher frequency than those can hold is aliasing, and does not count.
double kept_share(int frequency, int samples) {
    if (frequency == 0 || frequency >= samples) {
        return frequency == 0 ? 1 : 0;
    }
    const double angle = std::numbers::pi * frequency / (2 * DCTSIZE);
    const double averaged = 1.0 * DCTSIZE / samples;
    return std::sin(averaged * angle) / (averaged * std::sin(angle));
}

/// The same for the interpolation of subsampled chroma, which only a full decoding does.
double interpolated_share(int frequency) {
    return 0.75 + 0.25 * std::cos(std::numbers::pi * frequency / DCTSIZE);
}

Weights loss_weights(const jpeg_decompress_struct& info, const jpeg_component_info& component) {
    constexpr double blue_per_chroma = 1.772;  // The largest factor from YCbCr to RGB.
    const double gain = component.component_index == 0 ? 1 : blue_per_chroma;
    const int samples = reduced_block_edge(component);
    const auto share = [&](int frequency, bool is_subsampled) {
        return kept_share(frequency, samples) * (is_subsampled ? interpolated_share(frequency) : 1);
    };
    Weights weights{};
    for (int index = 0; index < DCTSIZE2; ++index) {
        const double kept =
            share(index % DCTSIZE, component.h_samp_factor < info.max_h_samp_factor) *
            share(index / DCTSIZE, component.v_samp_factor < info.max_v_samp_factor);
        const double lost = std::sqrt(std::max(1 - kept * kept, 0.0));
        const double weight = std::ceil(gain * lost * component.quant_table->quantval[index]);
        weights[index] = static_cast<std::int16_t>(std::min(weight, 32'767.0));
    }
    return weights;
}

/// The arithmetic is narrow so that it vectorizes. It wraps only for coefficients that no 8-bit
/// samples give.
std::uint32_t lost_variance(const JBLOCK& block, const Weights& weights) {
    std::uint32_t energy = 0;
    for (int index = 0; index < DCTSIZE2; ++index) {
        const auto amplitude = static_cast<std::int16_t>(block[index] * weights[index]);
        energy += amplitude * amplitude;
    }
    return (energy + DCTSIZE2 / 2) / DCTSIZE2;
}

}  // namespace

DetailMeter::DetailMeter(JpegDecompressor& jpeg, LostDetail& detail)
    : info_(jpeg.info), detail_(detail) {
    jpeg.meter = this;
    jpeg.info.buffered_image = TRUE;
    jpeg.info.mem->request_virt_barray = request_array;
    jpeg.info.mem->access_virt_barray = access_array;
    jpeg.trap.run([&] {
        jpeg_start_decompress(&jpeg.info);
        jpeg_start_output(&jpeg.info, 1);
    });
    for (Component& component : std::span(components_).first(requested_)) {
        component.weights = loss_weights(info_, *component.info);
    }
}

jvirt_barray_ptr DetailMeter::request_array(j_common_ptr common, int pool, boolean /*is_zeroed*/,
                                            JDIMENSION blocks_per_row, JDIMENSION /*rows*/,
                                            JDIMENSION rows_at_once) {
    // libjpeg requests one array for each component, in order.
    DetailMeter& meter = *JpegClient::of(common).meter;
    Component& component = meter.components_[meter.requested_];
    component.info = &meter.info_.comp_info[meter.requested_++];
    component.rows = common->mem->alloc_barray(common, pool, blocks_per_row, rows_at_once);
    component.blocks_per_row = blocks_per_row;
    return reinterpret_cast<jvirt_barray_ptr>(&component);
}

JBLOCKARRAY DetailMeter::access_array(j_common_ptr common, jvirt_barray_ptr array,
                                      JDIMENSION first_row, JDIMENSION rows, boolean is_written) {
    const auto& component = *reinterpret_cast<const Component*>(array);
    for (JDIMENSION row = 0; row < rows; ++row) {
        if (is_written != FALSE) {
            std::memset(component.rows[row], 0, component.blocks_per_row * sizeof(JBLOCK));
        } else {
            JpegClient::of(common).meter->measure_row(component, component.rows[row],
                                                      first_row + row);
        }
    }
    return component.rows;
}

void DetailMeter::measure_row(const Component& component, const JBLOCK* blocks, JDIMENSION row) {
    // A block of subsampled chroma covers several blocks of the image.
    const std::int64_t across = info_.max_h_samp_factor / component.info->h_samp_factor;
    const std::int64_t down = info_.max_v_samp_factor / component.info->v_samp_factor;
    const std::int64_t bottom = std::min((row + 1) * down, detail_.rows);
    for (std::int64_t left = 0; left < detail_.columns; left += across) {
        const std::uint32_t variance = lost_variance(*blocks++, component.weights);
        const std::int64_t right = std::min(left + across, detail_.columns);
        for (std::int64_t y = row * down; y < bottom && variance != 0; ++y) {
            for (std::int64_t x = left; x < right; ++x) {
                std::uint16_t& sum = detail_.variances[y * detail_.columns + x];
                sum = std::min<std::uint32_t>(sum + variance,
                                              std::numeric_limits<std::uint16_t>::max());
            }
        }
    }
}

}  // namespace polyglaze::cli

#include "formats/jpeg/reduction_error.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace polyglaze::cli {
namespace {

using Cell = ReductionError::Cell;
using Levels = ReductionError::Levels;

// The limits on the estimate, in 8-bit levels: the mean error, and the share of samples with a
// large one. The manual's tolerance follows from them.
constexpr double mean_error_limit = 2;
constexpr float large_error = 16;
constexpr double large_error_share = 0.01;

/// Keeps a small detail, such as a caption, from being far off within that share.
constexpr float largest_error_limit = 48;

// A cheap stand-in for the sRGB curve. The offset gives it a finite slope at black.
constexpr float black_offset = 14;

float light_of(float level) {
    return (level + black_offset) * (level + black_offset);
}

/// How far a level moves if that much light is added to it, or taken away down to black.
float shift_by_light(float level, float light) {
    const float moved = std::sqrt(std::max(light_of(level) + light, light_of(0)));
    return std::abs(moved - black_offset - level);
}

/// libjpeg averages encoded values, which makes detail darker than it is in linear light. Near
/// white, a full decoding clips the detail instead.
float darkening(const Cell& cell, const Levels& own) {
    const float variance = cell.deviation * cell.deviation;
    const float to_black = own.mean + cell.deviation + 0.1F;
    const float to_white = 255 - own.mean + cell.deviation + 0.1F;
    return 0.8F * variance / to_black + 0.4F * variance / to_white;
}

/// Averaging squares softens edges a little, which shows most on their dark side. `ratio` is how
/// much the step still shrinks the reduced image.
float softening(const Levels& own, const Levels& around, float ratio) {
    const float dark_side = std::sqrt((own.mean * own.mean + own.lowest * own.lowest) / 2);
    const float contrast = light_of(around.highest) - light_of(around.lowest);
    return shift_by_light(dark_side, 0.1F * contrast / (ratio * ratio));
}

/// Beside a bright area, a filter that limits its ringing gives the darkest value nearby, and that
/// value may have been averaged away.
float lost_undershoot(const Cell& cell, const Levels& own, const Levels& around) {
    const float ringing = 0.05F * (light_of(around.mean) - light_of(own.mean));
    return std::min(2 * cell.peak_deviation, shift_by_light(own.mean, -ringing));
}

/// Detail that is finer than the reduced pixels shows up as coarser patterns.
float aliasing(const Cell& cell, float ratio) {
    return 0.1F * cell.deviation / ratio;
}

/// A filter repeats the image's outermost pixels, which are no longer there.
float error_at_border(const Cell& cell) {
    return 0.3F * cell.peak_deviation;
}

std::int64_t blocks_covering(double pixels) {
    return static_cast<std::int64_t>(std::ceil(pixels / LostDetail::block_edge));
}

/// Each sample's extremes and sum of squares over some rows. The loop over a row vectorizes.
struct ColumnLevels {
    explicit ColumnLevels(std::size_t samples)
        : lowest(samples, 255), highest(samples), squares(samples) {}

    void add_row(const std::uint8_t* row) {
        const std::span low(lowest);
        const std::span high(highest);
        const std::span sums(squares);
        for (std::size_t index = 0; index < sums.size(); ++index) {
            const std::uint8_t sample = row[index];
            low[index] = std::min(low[index], sample);
            high[index] = std::max(high[index], sample);
            sums[index] += sample * sample;
        }
    }

    /// The levels of every `step`th sample from `first` to `end`, which stand for `count` pixels.
    Levels joined(std::int64_t first, std::int64_t end, int step, float count) const {
        std::uint8_t low = 255;
        std::uint8_t high = 0;
        std::int64_t sum = 0;
        for (std::int64_t index = first; index < end; index += step) {
            low = std::min(low, lowest[index]);
            high = std::max(high, highest[index]);
            sum += squares[index];
        }
        return {static_cast<float>(low), static_cast<float>(high),
                std::sqrt(static_cast<float>(sum) / count)};
    }

    std::vector<std::uint8_t> lowest;
    std::vector<std::uint8_t> highest;
    std::vector<std::uint32_t> squares;
};

}  // namespace

ReductionError::ReductionError(ConstImageView pixels, const LostDetail& detail,
                               const Reduction& reduction)
    : pixels_(std::move(pixels)),
      detail_(detail),
      reduction_(reduction),
      blocks_across_(blocks_covering(reduction.across)),
      blocks_down_(blocks_covering(reduction.down)),
      columns_((detail.columns + blocks_across_ - 1) / blocks_across_),
      rows_((detail.rows + blocks_down_ - 1) / blocks_down_) {}

bool ReductionError::is_tolerable(std::int64_t rows) {
    const std::int64_t cell_height = blocks_down_ * LostDetail::block_edge / reduction_.factor;
    if (rows == std::min((measured_rows_ + 1) * cell_height, pixels_.height)) {
        const std::int64_t row = measured_rows_++;
        latest_[row % 3].assign(columns_, {});
        measure_detail(row);
        measure_levels(row);
        // A row's estimate needs the row below it.
        if (row > 0) {
            estimate(row - 1);
        }
        if (row == rows_ - 1) {
            estimate(row);
        }
    }
    // If the step crops, all of the error is assumed to lie in what it keeps.
    const double pixels_kept =
        static_cast<double>(reduction_.result_pixels) * reduction_.across * reduction_.down;
    const double blocks_kept = pixels_kept / (LostDetail::block_edge * LostDetail::block_edge);
    const double total = blocks_kept * pixels_.format.channels;
    return largest_ <= largest_error_limit && sum_ <= mean_error_limit * total &&
           static_cast<double>(large_errors_) <= large_error_share * total;
}

void ReductionError::measure_detail(std::int64_t row) {
    const std::int64_t top = row * blocks_down_;
    const std::int64_t bottom = std::min(top + blocks_down_, detail_.rows);
    std::int64_t left = 0;
    for (Cell& cell : latest_[row % 3]) {
        const std::int64_t right = std::min(left + blocks_across_, detail_.columns);
        std::int64_t sum = 0;
        std::uint16_t peak = 0;
        for (std::int64_t y = top; y < bottom; ++y) {
            for (std::int64_t x = left; x < right; ++x) {
                const std::uint16_t variance = detail_.variances[y * detail_.columns + x];
                sum += variance;
                peak = std::max(peak, variance);
            }
        }
        cell.blocks = (bottom - top) * (right - left);
        cell.deviation = std::sqrt(static_cast<float>(sum) / static_cast<float>(cell.blocks));
        cell.peak_deviation = std::sqrt(static_cast<float>(peak));
        left = right;
    }
}

void ReductionError::measure_levels(std::int64_t row) {
    const int channels = pixels_.format.channels;
    const std::int64_t per_block = LostDetail::block_edge / reduction_.factor;
    const std::int64_t top = row * blocks_down_ * per_block;
    const std::int64_t bottom = std::min(top + blocks_down_ * per_block, pixels_.height);
    const std::int64_t stride = pixels_.width * channels;
    ColumnLevels columns(stride);
    for (std::int64_t y = top; y < bottom; ++y) {
        columns.add_row(static_cast<const std::uint8_t*>(pixels_.data) + y * stride);
    }
    std::int64_t left = 0;
    for (Cell& cell : latest_[row % 3]) {
        const std::int64_t right = std::min(left + blocks_across_ * per_block, pixels_.width);
        const auto count = static_cast<float>((bottom - top) * (right - left));
        for (int channel = 0; channel < channels; ++channel) {
            cell.channels[channel] =
                columns.joined(left * channels + channel, right * channels, channels, count);
        }
        left = right;
    }
}

Levels ReductionError::widest_levels_around(std::int64_t x, std::int64_t y, int channel) const {
    Levels widest;
    for (const std::int64_t row :
         {std::max<std::int64_t>(y - 1, 0), y, std::min(y + 1, rows_ - 1)}) {
        for (const std::int64_t column :
             {std::max<std::int64_t>(x - 1, 0), x, std::min(x + 1, columns_ - 1)}) {
            const Levels& levels = latest_[row % 3][column].channels[channel];
            widest.lowest = std::min(widest.lowest, levels.lowest);
            widest.highest = std::max(widest.highest, levels.highest);
            widest.mean = std::max(widest.mean, levels.mean);
        }
    }
    return widest;
}

void ReductionError::estimate(std::int64_t row) {
    const auto ratio =
        static_cast<float>(std::min(reduction_.across, reduction_.down) / reduction_.factor);
    for (std::int64_t x = 0; x < columns_; ++x) {
        const Cell& cell = latest_[row % 3][x];
        const bool is_at_border = x == 0 || row == 0 || x == columns_ - 1 || row == rows_ - 1;
        for (int channel = 0; channel < pixels_.format.channels; ++channel) {
            const Levels around = widest_levels_around(x, row, channel);
            const Levels& own = cell.channels[channel];
            const float undershoot = lost_undershoot(cell, own, around);
            const float error = darkening(cell, own) + aliasing(cell, ratio) +
                                softening(own, around, ratio) + undershoot +
                                (is_at_border ? error_at_border(cell) : 0);
            largest_ = std::max(largest_, error);
            // Undershoot is confined to a line along an edge, so it adds less to the mean.
            sum_ += (error - undershoot / 2) * static_cast<double>(cell.blocks);
            large_errors_ += error > large_error ? cell.blocks : 0;
        }
    }
}

}  // namespace polyglaze::cli

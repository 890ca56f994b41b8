#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/pixels/geometry.hpp"

// Every tuned number behind the default schedule and the tile sizes. They affect only speed, build
// time and memory use, never the bytes of a result.

namespace polyglaze::image::heuristics {

// What is fused into one pass.

/// A pass that is larger than these gains little from fusion, while its build time grows and it
/// nears the compilers' limits. Code size is counted as in `Stage::size`.
inline constexpr std::size_t max_nodes_in_pass = 48;
inline constexpr std::size_t max_inputs_of_pass = 16;
inline constexpr std::uint64_t max_code_size_of_pass = 8000;

// How a neighborhood is read.

/// A line buffer is sized for the smallest of these halos that covers the reach. Reaches of one
/// class share a plan and a program. A longer reach gets no line buffer.
inline constexpr std::array<std::int64_t, 4> halo_classes{0, 4, 8, 32};

/// Reading each pixel of a stored image this often costs less than filling a line buffer.
inline constexpr std::uint32_t max_direct_reads = 4;

/// How often a pixel can be recomputed for the price of storing its floats and loading them: for a
/// filter's stage, for a conversion with a transfer curve, and for one that only multiplies.
inline constexpr std::uint32_t max_repeats_of_stage = 1;
inline constexpr std::uint32_t max_repeats_of_curve = 5;
inline constexpr std::uint32_t max_repeats_of_product = 32;

/// A GPU has more arithmetic for each byte that it moves. This covers shrinking with `lanczos`.
inline constexpr std::uint32_t gpu_max_repeats_of_curve = 8;

// Blocks on a device that runs a work group's invocations side by side, as a GPU does.

inline constexpr Size gpu_block{128, 4};

/// So each invocation computes four pixels of a full block.
inline constexpr std::uint64_t gpu_invocations = 128;

/// The pixels that a coarsened invocation computes together.
inline constexpr std::int64_t coarsening = 4;

/// On a CPU, loops over a longer halo gain little from unrolling. On a GPU, a run's pixels share
/// their taps only in an unrolled loop.
inline constexpr std::int64_t max_unrolled_halo = 8;
inline constexpr std::int64_t gpu_max_unrolled_halo = 32;

/// Where long kernels compile badly, a larger stage gets no unrolled versions. NVIDIA's GL has
/// taken 17 s to build those of one such stage, and has compiled them wrongly.
inline constexpr std::uint64_t max_code_size_of_versioned_stage = 200;

// Sweeps, on a GPU.

struct SweepBlock {
    std::int64_t width = 0;
    std::int64_t run = 0;  ///< The pixels of an invocation.
};

/// The first that fits is taken. The first two give each invocation a column of its own, and so a
/// window in registers. The narrower ones need less shared memory for a long vertical reach.
inline constexpr std::array<SweepBlock, 8> sweep_blocks{
    {{128, 8}, {128, 4}, {64, 4}, {32, 4}, {16, 8}, {16, 4}, {8, 4}, {64, 2}}};

/// A run has at most so many pixels, and is shortened until their code together has this size.
inline constexpr std::int64_t max_run_of_sweep = 8;
inline constexpr std::int64_t short_run_of_sweep = 4;
inline constexpr std::uint64_t max_code_size_of_run = 6000;

/// Beyond this code size, a pass has at most two loops over line buffers, as a separable filter
/// does. Such stages take longer than storing their results, and long runs help them more than
/// fusion.
inline constexpr std::uint64_t max_code_size_of_deep_sweep = 1500;

/// Of a larger square stencil only the inner loop is unrolled, so its run lies along that loop.
inline constexpr std::int64_t max_fully_unrolled_square_halo = 4;

/// The most earlier rows that a window keeps in registers.
inline constexpr std::int64_t max_window_rows = 16;

/// A pass is cut if its halos leave less than this share of a block's columns to be written.
inline constexpr std::int64_t min_written_percent = 75;

/// The registers that an invocation is thought to need beside its windows and its run, and those
/// that there are.
inline constexpr std::int64_t registers_of_sweep = 28;
inline constexpr std::int64_t max_registers = 255;
inline constexpr std::int64_t registers_of_compute_unit = 64 << 10;

/// The words that an invocation loads a step ahead: enough for a run of floats, or of bytes.
inline constexpr std::int64_t early_loads = 40;
inline constexpr std::int64_t early_loads_beside_windows = 28;

/// With this many work groups on a compute unit, some are busy while others wait at a barrier.
/// Fewer are taken if that saves more in warming up, but no fewer than the least.
inline constexpr std::int64_t max_resident_sweeps = 4;
inline constexpr std::int64_t max_resident_light_sweeps = 6;  ///< With short runs and no windows.
inline constexpr std::int64_t min_resident_sweeps = 2;

/// A launch is cut in the best of so many ways.
inline constexpr std::int64_t tried_sweep_counts = 8;

/// Starting a work group, and each step of its warmup, take this share of the time of a step.
inline constexpr double steps_to_start_sweep = 0.3;
inline constexpr double work_in_warmup_step = 0.45;

/// A compute unit is so much slower for each work group that it has room for, but does not get.
inline constexpr double loss_for_idle_slot = 0.12;

// Blocks of a GPU's pass without line buffers.

/// See `BlockShape`.
struct PatchLayout {
    Size patch;
    Size invocations;  ///< How a work group's patches lie in a block.
    std::int64_t access_bytes = 0;
    std::int64_t blocks_in_column = 1;
    std::int64_t early_loads = 0;
};

/// Memory runs at full speed if each invocation has one wide load under way. A column of
/// two blocks repays the start of a work group, and the tables that it fills.
inline constexpr PatchLayout patches_for_rows{{4, 1}, {32, 4}, 16, 2};

/// A square patch is transposed in registers, so its loads are as wide as its stores.
inline constexpr PatchLayout patches_for_columns{{4, 4}, {8, 16}, 16};

/// The pixels of a row share the weights and the rows of vertical taps, and those of a column share
/// the same of horizontal ones.
inline constexpr PatchLayout patches_for_vertical_taps{{4, 1}, {32, 4}, 16, 1, 4};
inline constexpr PatchLayout patches_for_taps{{1, 4}, {32, 4}};

/// The pixels of a patch share their loads, and what is computed from each row. Four rows are a
/// little faster, but take twice as long to build.
inline constexpr PatchLayout patches_for_small_stencils{{4, 2}, {32, 4}, 16};

/// Computed positions hit the fewest cache lines if neighboring invocations take neighboring
/// pixels, so runs only fill words.
inline constexpr PatchLayout patches_for_scattered_reads{{4, 1}, {16, 8}, 4, 4};

/// An invocation goes down many rows, and keeps those of the input that it will read again.
inline constexpr PatchLayout patches_for_enlarging{{4, 1}, {64, 1}, 16, 32};

/// Patches shrink until the code of all their pixels is at most this. A pass whose single pixel has
/// more also gets no version for the interior.
inline constexpr std::uint64_t max_code_size_of_patch = 2000;

/// The reads of a patch are under way together, and each takes registers.
inline constexpr std::uint64_t max_reads_of_patch = 32;
inline constexpr std::uint64_t unshared_reads_of_small_stencil = 3;

/// Columns are shortened until each compute unit has this many invocations.
inline constexpr std::int64_t patch_invocations_per_compute_unit = 1024;
inline constexpr std::int64_t loop_limited_patch_blocks = 8;

// Sweeps, on a CPU.

/// Each loop along a row adds to the build time.
inline constexpr std::size_t max_loops_of_sweep = 24;

/// An edge gets no line buffer beyond this reach or this difference in size, or beyond this scale.
/// Its rows would be far larger than any cache.
inline constexpr std::int64_t max_swept_reach = 256;
inline constexpr double max_swept_scale = 32;

/// The halos of a pass's stages add up, to this at most. That leaves room for only one long reach
/// or scaling along each axis.
inline constexpr std::int64_t max_halo_of_sweep = 400;

/// A CPU prefetches along a row, so a column is as wide as its line buffers allow, up to this.
inline constexpr std::int64_t cpu_column_width = 8192;

/// A column that reads many rows of a stored image is narrowed to fit the cache, but not below
/// this.
inline constexpr std::int64_t cpu_min_width_for_vertical_reads = 256;

/// A work group first fills its tables. So there are more groups than threads only if each has
/// this many pixels.
inline constexpr std::int64_t cpu_pixels_of_extra_group = 32 << 10;

/// Line buffers take up to one part in so many of a core's second-level cache.
inline constexpr std::uint64_t cpu_cache_parts = 4;

/// Whatever the cache, a column is this many times as wide as its halos on both sides together.
inline constexpr double min_column_per_halo = 4;

/// A CPU gets no unrolled version beyond this reach. Those for 7 and 8 would add a third to the
/// build time of every short filter.
inline constexpr std::int64_t cpu_max_unrolled_reach = 6;

/// Unrolled taps down a column are taken for so many rows at once, which share most of their loads.
inline constexpr std::int64_t cpu_rows_per_step = 2;

/// A pass tries a version for opaque pixels first if one of its stages reads so many.
inline constexpr std::uint32_t min_reads_for_opaque_version = 4;

// Sliding windows.

/// A window slides beyond these reaches, where that is faster than its own code. Unlike the other
/// numbers here, they affect how a mean rounds.
inline constexpr std::int64_t cpu_max_short_window = 4;
inline constexpr std::int64_t max_reach_to_bisect_bytes = 2;
inline constexpr std::int64_t gpu_max_tapped_reach = 8;
inline constexpr std::int64_t gpu_max_bisected_reach = 1;

/// On a GPU, windows share a program if these halos round their reaches up alike: for a mean, a
/// minimum or a maximum, and for a rank. The first kind has local arrays as long as its class
/// needs, and NVIDIA's GL takes time for each of their elements, whether it is used or not.
inline constexpr std::array<std::int64_t, 6> gpu_band_halos{0, 32, 64, 128, 256, 512};
inline constexpr std::array<std::int64_t, 7> gpu_rank_halos{0, 3, 5, 7, 11, 15, 32};

/// A GPU repeats the code that follows a window for each pixel of a band.
inline constexpr std::uint64_t max_code_size_after_window = 500;

/// A CPU's block keeps the rows that it works on in the first-level cache.
/// Minima and maxima mostly work on narrow lanes, and so take a wider block than means.
inline constexpr std::int64_t mean_block_width = 768;
inline constexpr std::int64_t extreme_block_width = 2048;

/// The edges of such a block are so many times the radius where they can be,
/// which bounds the repeated work.
inline constexpr std::int64_t sliding_edge_per_radius = 8;

/// For a mean, a minimum or a maximum, a GPU's work group reads so many columns for each pixel of
/// its halo's class, if that keeps its invocations within the bounds. With fewer columns than the
/// minimum, repeating the halo costs more than a pass for each axis.
inline constexpr std::int64_t min_band_invocations = 128;
inline constexpr std::int64_t max_band_invocations = 512;
inline constexpr std::int64_t band_columns_per_halo = 8;
inline constexpr std::int64_t min_band_columns_per_halo = 3;

/// So many of those invocations fit the registers of a compute unit, with floats and with narrow
/// samples. Some work groups then compute while others wait for memory or at a barrier.
inline constexpr std::int64_t resident_band_invocations = 768;
inline constexpr std::int64_t resident_narrow_band_invocations = 1024;

/// Taking fewer channels through shared memory at once costs more in barriers than it gains in
/// resident work groups.
inline constexpr std::int64_t min_channels_per_cell = 2;

/// For a device that does not tell. Too many cost a small card less than too few cost a large one.
inline constexpr std::int64_t assumed_compute_units = 128;

/// A strip is cut for twice the resident work groups if each then has so many times the radius in
/// rows. The groups of an image with few channels need few registers, and more of them fit.
inline constexpr std::int64_t long_band_group_rows_per_radius = 4;

/// Bounds on the rows of such a work group, the lower as a share of the radius. It first reads
/// twice the radius in rows, and a device may limit its loop iterations.
inline constexpr std::int64_t min_band_group_rows_percent = 50;
inline constexpr std::int64_t max_band_group_rows = 1024;

/// Up to this halo a GPU ranks by bit planes, whose cost grows with the window's area. It must be
/// less than 16. The first tile whose planes fit the shared memory is taken.
inline constexpr std::int64_t max_bit_plane_halo = 15;
inline constexpr std::array<std::int64_t, 2> bit_plane_tile_widths{64, 32};
inline constexpr std::int64_t bit_plane_invocations = 128;

/// The edge of a CPU's block for a rank. A longer one has relatively less halo, but more samples to
/// search through.
inline constexpr std::int64_t rank_edge_per_radius = 6;
inline constexpr std::int64_t min_rank_edge = 80;

/// Moving a window of several hundred pixels a side costs more than sorting its block's halo. So a
/// longer edge would only take more memory, and leave fewer blocks for the threads.
inline constexpr std::int64_t max_sorted_edge = 256;

/// A GPU's work group ranks a run of so many pixels for each pixel of its halo's class, within
/// these bounds. A longer run has relatively less halo, but takes longer to sort and to search.
inline constexpr std::int64_t rank_run_per_halo = 4;
inline constexpr std::int64_t min_rank_run = 64;
inline constexpr std::int64_t max_rank_run = 512;

// The height of the column of blocks that one work group computes.

/// A work group first fills its line buffers with the rows above its column. Columns of this many
/// times the halo make that a small share of the work.
inline constexpr std::int64_t gpu_column_rows_per_halo = 64;
inline constexpr double cpu_column_rows_per_halo = 16;

/// A GPU's columns may be this long whatever the halo, since a work group also fills its tables.
inline constexpr std::int64_t min_column_rows_of_sweep = 128;

/// A work group that counts a histogram ends by adding up every bin, so it needs many pixels.
inline constexpr std::int64_t histogram_column_rows = 128;

/// Columns are short on a device that limits an invocation's loop iterations.
inline constexpr std::int64_t loop_limited_block_rows = 8;
inline constexpr std::int64_t loop_limited_column_blocks = 2;
inline constexpr std::int64_t loop_limited_histogram_rows = 8;

/// Columns are shortened until each compute unit has this many work groups.
inline constexpr std::int64_t groups_per_compute_unit = 8;

// Tiles.

/// A strip this large is copied at full speed, yet the first upload and the last download, which
/// overlap nothing, are short. On a CPU, its intermediate images stay near the cache.
inline constexpr std::int64_t strip_pixels = 768 << 10;

/// Threads share the copying of a card's tile in bands, so that the first tile reaches the card
/// soon and the last leaves it soon, however tall their halos make them. Each band wakes a thread,
/// so a large image has large ones.
inline constexpr std::uint64_t copied_bands_in_image = 16;
inline constexpr std::uint64_t min_copied_band_bytes = 512 << 10;
inline constexpr std::uint64_t max_copied_band_bytes = 1536 << 10;

/// With nothing to copy, tiles only keep kernels short and intermediate images within the pool.
inline constexpr std::int64_t resident_tile_pixels = 32 << 20;

/// A CPU's pass on the caller's memory sweeps through the cache by itself, and each tile repeats
/// the rows that fill its line buffers. A tile of this many pixels still ends soon after a stop
/// request.
inline constexpr std::int64_t lone_pass_pixels_per_thread = 2 << 20;

/// A tile's edge is at least this many times its halo, which bounds the repeated work.
inline constexpr std::int64_t min_tile_edge_per_halo = 8;
inline constexpr std::int64_t min_strip_rows = 32;

/// A strip with more pixels is cut into columns, so that memory does not grow with width and reach.
/// Only strips of the full width can use the caller's memory in place, so the limit is higher
/// unless callbacks supply or take the pixels.
inline constexpr std::int64_t max_streamed_strip_pixels = 4 * strip_pixels;
inline constexpr std::int64_t max_strip_pixels = 8 * strip_pixels;

/// If one row of a result needs this many more rows of an input than one pixel does, the input is
/// rotated, and tiles are squares.
inline constexpr std::int64_t rows_of_rotated_input = 2 * min_strip_rows;

/// With so many tiles each, devices that share an image finish at nearly the same time.
inline constexpr std::int64_t tiles_per_device = 16;

/// Tiles are not halved below this edge to save memory, since the render would never end.
inline constexpr std::int64_t min_tile_edge = 16;

/// This many tiles in flight let the upload, the kernels and the download overlap. Beyond that,
/// larger tiles are worth more than further ones.
inline constexpr std::uint64_t overlapping_tiles = 3;

/// Each host thread copies one tile while another is on the device.
inline constexpr std::uint64_t tiles_in_flight_per_thread = 2;

/// With n tiles in flight, a phase that copies pixels takes 1 + x / n times its least time, up to
/// the given n. A card's copies take far longer than its kernels, and need several threads.
inline constexpr double waiting_for_copies_on_host = 0.5;
inline constexpr double waiting_for_copies_to_card = 3;
inline constexpr std::uint64_t overlapping_copies_to_card = 8;

// Strips between pinned memory and a card.

inline constexpr double link_bytes_per_second = 40e9;

/// The host takes this long to queue a transfer or a launch, with its fences. It must stay ahead.
inline constexpr double seconds_to_queue_command = 6e-6;

/// A transfer of shorter rows is slow.
inline constexpr std::int64_t min_downloaded_columns = 256;

/// The device holds all of each image then. Beyond this, a run could not be stopped soon enough.
inline constexpr std::uint64_t max_bytes_for_strips = std::uint64_t{3} << 30;

// Work, in scalar operations.

inline constexpr double work_of_conversion = 40;      ///< For each pixel.
inline constexpr double work_of_sliding_sample = 60;  ///< For each pixel under a window's path.
inline constexpr double work_of_ranked_sample = 100;

/// Reading or writing a byte of a tile buffer, of a whole image, which the caches cannot hold, and
/// of an image on the disk.
inline constexpr double work_of_byte = 1;
inline constexpr double work_of_whole_byte = 3;
inline constexpr double work_of_spilled_byte = 20;

inline constexpr double work_of_row = 2000;  ///< Starting on each row of a pass.
inline constexpr double work_of_launch = 1e6;

// Repeated work.

/// If tiles do this many times the necessary work, other tiles and split phases are tried.
inline constexpr double max_redundancy = 1.5;

/// Images go to the disk only if the work is still this many times the necessary.
inline constexpr double max_redundancy_before_spilling = 3;

/// Beyond this, a render that more memory would help is refused.
inline constexpr double max_tolerated_redundancy = 8;

/// A render that is over in some milliseconds is not split, and one of about a second not refused.
inline constexpr double min_work_to_split = 2e8;
inline constexpr double min_work_to_refuse = 5e10;

// The time of a launch.

/// A launch or a tile that would take longer is halved, if the halves together take at most so many
/// times as long.
inline constexpr double short_launch_seconds = 0.04;
inline constexpr double growth_to_be_short = 1.06;

/// Likewise, where a watchdog or a stop request makes a short launch worth repeating work for.
inline constexpr double long_launch_seconds = 0.1;
inline constexpr double growth_to_avoid_long = 1.6;

/// Halves of the full width are taken unless the others save this share of the time.
inline constexpr double preference_for_rows = 0.02;

/// Timing a launch costs some microseconds, and holds back later ones.
inline constexpr double seconds_between_timings = 0.01;

/// One measurement lowers a kernel's expected time by at most this factor.
inline constexpr double max_fall_of_estimate = 4;

/// What is assumed of a kind of device.
struct DeviceSpeed {
    /// Until a kernel has been measured, the device is taken to be a slow one of its kind. A CPU's
    /// figure is for one thread.
    double seconds_per_operation = 0;

    /// A measurement is trusted up to so many times that speed. Beyond it, launches are sized for
    /// up to `max_caution` times their measured time.
    double trusted_speedup = 0;
    double max_caution = 0;
};

inline constexpr DeviceSpeed speed_of_host{0.05e-9, 4, 200};
inline constexpr DeviceSpeed speed_of_cpu_driver{0.25e-9, 4, 200};
inline constexpr DeviceSpeed speed_of_integrated_gpu{0.02e-9, 30, 10};
inline constexpr DeviceSpeed speed_of_card{0.004e-9, 80, 10};

/// A launch is cut into multiples of this, and keeps enough pixels to occupy the device.
inline constexpr Size min_launch_block{64, 4};
inline constexpr std::int64_t gpu_pixels_per_unit = 2048;
inline constexpr std::int64_t integrated_gpu_min_pixels = 32 << 10;
inline constexpr std::int64_t card_min_pixels = 256 << 10;

// Memory.

/// Asking the system what memory is left takes as long as a small render, so only one that needs
/// more than this does.
inline constexpr std::uint64_t negligible_host_bytes = 32 << 20;

/// Memory up to these amounts counts for little against work. See `cost_of`.
inline constexpr std::uint64_t comfortable_bytes = std::uint64_t{2} << 30;
inline constexpr std::uint64_t comfortable_streamed_bytes = 160 << 20;
inline constexpr std::uint64_t least_comfortable_streamed_bytes = 32 << 20;

/// Whoever streams an image does not want it whole in the host's memory, unless it is small.
inline constexpr std::uint64_t max_held_stream_bytes = 512 << 20;

/// If the tiles need more than this of a stream's rows at once, copying it to the disk is tried.
inline constexpr std::uint64_t max_held_row_bytes = 256 << 20;

/// With callbacks on the host's own device, one tile is being supplied, one is computed by all the
/// cores, and one is being taken. More would only leave the cache.
inline constexpr std::uint64_t streamed_tiles_in_flight_on_host = 3;

/// The pinned memory for all tiles in flight. Two tiles are allowed even if they need more.
inline constexpr std::uint64_t staging_bytes = 192 << 20;

/// The device memory for the pages of one image that is read anywhere.
inline constexpr std::uint64_t max_page_cache_bytes = 128 << 20;

/// Images stay whole on the device only if they leave one part in so many of the budget for tiles.
inline constexpr std::uint64_t budget_parts = 8;

}  // namespace polyglaze::image::heuristics

#pragma once

#include <array>
#include <cstdint>

#include "formats/jpeg/jpeg_state.hpp"
#include "formats/jpeg/lost_detail.hpp"

// Measures the detail that libjpeg averages away when it decodes at a reduced size. By Parseval's
// theorem, its variance is a weighted sum of the squares of a block's DCT coefficients.
//
// libjpeg shows coefficients only in its buffered-image mode, where it keeps them in "virtual
// arrays" of the whole image. The meter replaces the two methods of the memory manager that provide
// those arrays. A file of one scan is decoded one row of blocks at a time, so the meter keeps only
// that row, and measures it when libjpeg reads it back.

namespace polyglaze::cli {

class DetailMeter {
public:
    /// Starts the output of a file of one scan, whose scale has been set. From then on, `detail` is
    /// complete for each row that `jpeg_read_scanlines` has returned.
    DetailMeter(JpegDecompressor& jpeg, LostDetail& detail);

    DetailMeter(const DetailMeter&) = delete;
    DetailMeter& operator=(const DetailMeter&) = delete;

private:
    /// The latest coefficients of one component.
    struct Component {
        const jpeg_component_info* info = nullptr;
        JBLOCKARRAY rows = nullptr;
        JDIMENSION blocks_per_row = 0;

        /// Scales each quantized coefficient to the amplitude that is lost of it.
        std::array<std::int16_t, DCTSIZE2> weights{};
    };

    static jvirt_barray_ptr request_array(j_common_ptr common, int pool, boolean is_zeroed,
                                          JDIMENSION blocks_per_row, JDIMENSION rows,
                                          JDIMENSION rows_at_once);
    static JBLOCKARRAY access_array(j_common_ptr common, jvirt_barray_ptr array,
                                    JDIMENSION first_row, JDIMENSION rows, boolean is_written);

    void measure_row(const Component& component, const JBLOCK* blocks, JDIMENSION row);

    const jpeg_decompress_struct& info_;
    LostDetail& detail_;
    std::array<Component, MAX_COMPONENTS> components_;
    int requested_ = 0;
};

}  // namespace polyglaze::cli

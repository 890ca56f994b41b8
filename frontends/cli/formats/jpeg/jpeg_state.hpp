#pragma once

#include <array>
#include <cstdio>

// libjpeg's headers must come after <cstdio>, and in this order.
#include <jpeglib.h>

#include <jerror.h>

#include "formats/common/error_trap.hpp"

namespace polyglaze::cli {

class DetailMeter;

/// What libjpeg's callbacks can reach, through its `client_data`.
struct JpegClient {
    static JpegClient& of(j_common_ptr common) {
        return *static_cast<JpegClient*>(common->client_data);
    }

    ErrorTrap trap;
    DetailMeter* meter = nullptr;
};

/// libjpeg's state for reading or writing one image.
template <class Info>
class JpegState : public JpegClient {
public:
    explicit JpegState(ErrorTrap::Use use) : JpegClient{ErrorTrap(use)} {
        info.err = jpeg_std_error(&errors_);
        info.client_data = static_cast<JpegClient*>(this);
        errors_.error_exit = on_error;
        errors_.emit_message = on_message;
    }

    JpegState(const JpegState&) = delete;
    JpegState& operator=(const JpegState&) = delete;
    ~JpegState() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&info)); }

    Info info{};

private:
    static void on_error(j_common_ptr common) {
        if (common->err->msg_code == JERR_FILE_WRITE) {
            of(common).trap.raise_system_error();
        }
        std::array<char, JMSG_LENGTH_MAX> message{};
        common->err->format_message(common, message.data());
        of(common).trap.raise(message.data());
    }

    /// Turns warnings about missing data into errors. libjpeg would otherwise invent the pixels.
    static void on_message(j_common_ptr common, int /*level*/) {
        switch (common->err->msg_code) {
            case JWRN_JPEG_EOF:
            case JWRN_HIT_MARKER:
            case JWRN_MUST_RESYNC:
            case JWRN_HUFF_BAD_CODE:
            case JWRN_ARITH_BAD_CODE: on_error(common); break;
            default: break;
        }
    }

    jpeg_error_mgr errors_{};
};

using JpegDecompressor = JpegState<jpeg_decompress_struct>;

}  // namespace polyglaze::cli

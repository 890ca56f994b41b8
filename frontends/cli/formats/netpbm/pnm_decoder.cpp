#include <bit>
#include <cstdio>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <vector>

#include "errors.hpp"
#include "formats/common/decoding.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/netpbm/pnm.hpp"
#include "os/command/stdio.hpp"

namespace polyglaze::cli {
namespace {

/// Presents a file to libnetpbm with a line break appended. Without that, libnetpbm would refuse
/// the last number of a plain file.
class PnmInput {
public:
    explicit PnmInput(const std::filesystem::path& path)
        : file_(path, std::ios::binary),
          size_(static_cast<std::int64_t>(std::filesystem::file_size(path))),
          stream_(os::open_callback_stream(std::bind_front(&PnmInput::read_padded, this), size_)) {
        if (!file_ || !stream_) {
            throw std::runtime_error(system_reason());
        }
    }

    PnmInput(const PnmInput&) = delete;
    PnmInput& operator=(const PnmInput&) = delete;

    std::FILE* stream() const { return stream_.get(); }
    std::int64_t size() const { return size_; }
    std::int64_t position() const { return os::tell(stream()); }
    void seek(std::int64_t position) const { os::seek(stream(), position); }

    /// Reads directly from the file, without moving the stream. Returns the number of bytes read.
    std::int64_t read_at(std::int64_t position, char* bytes, std::int64_t count) {
        file_.clear();
        return file_.seekg(position).read(bytes, count).gcount();
    }

    bool has_after(std::int64_t position, char wanted) {
        file_.clear();
        return !file_.seekg(position)
                    .ignore(std::numeric_limits<std::streamsize>::max(), wanted)
                    .eof();
    }

private:
    std::int64_t read_padded(std::int64_t position, std::span<char> bytes) {
        if (position == size_) {
            bytes.front() = '\n';
            return 1;
        }
        return read_at(position, bytes.data(), std::ssize(bytes));
    }

    std::ifstream file_;
    std::int64_t size_;
    os::FilePtr stream_;
};

void read_with_netpbm(const std::function<void()>& call) {
    try {
        call_netpbm(call);
    } catch (const std::runtime_error& error) {
        throw damaged(error.what());
    }
}

/// One image of the file.
struct PnmImage {
    pam header{};
    std::int64_t start = 0;  ///< The offset of its rows.

    bool has_rows_of_bytes() const {
        return header.format == RPGM_FORMAT || header.format == RPPM_FORMAT;
    }
    bool is_plain() const { return !has_rows_of_bytes() && header.format != RPBM_FORMAT; }
    std::int64_t row_samples() const { return std::int64_t{header.width} * header.depth; }
    SampleType type() const { return header.maxval > 255 ? SampleType::u16 : SampleType::u8; }

    /// The smallest size of a row in bytes. A row of a plain file may be longer.
    std::int64_t least_row_size() const {
        if (header.format == RPBM_FORMAT) {
            return (row_samples() + 7) / 8;
        }
        return row_samples() * (is_plain() ? 1 : sample_size(type()));
    }
};

class PnmDecoder : public PageReader {
public:
    PnmDecoder(const std::filesystem::path& path, const DecoderOptions& options)
        : input_(path), options_(options) {
        do {
            images_.push_back(read_header());
        } while (skip_to_next_image());
    }

    Contents contents() const override { return {.pages = static_cast<int>(images_.size())}; }

    Page open_page(int index) override {
        image_ = images_.at(index);
        next_byte_ = image_.start;
        input_.seek(image_.start);
        Page page{.width = image_.header.width,
                  .height = image_.header.height,
                  .format = {.type = image_.type(),
                             .channels = static_cast<int>(image_.header.depth),
                             .encoding = Encoding{.curve = Curve::unspecified}}};
        if (maxval() != max_of_type(image_.type())) {
            page.bits = std::bit_width(maxval());
            page.layout = PnmLayout{maxval()};
        }
        return page;
    }

    void read_rows(const ImageView& rows) override {
        const std::span<std::byte> bytes = bytes_of_rows(rows);
        if (image_.has_rows_of_bytes()) {
            if (input_.read_at(next_byte_, static_cast<char*>(rows.data), std::ssize(bytes)) !=
                std::ssize(bytes)) {
                throw std::runtime_error("it is truncated");
            }
            next_byte_ += std::ssize(bytes);
            swap_big_endian(bytes, image_.type());
        } else {
            with_unsigned_type(sample_size(image_.type()), [&]<class Sample>(Sample) {
                std::size_t to = 0;
                for (std::int64_t y = 0; y < rows.height; ++y) {
                    for (const sample value : parse_row()) {
                        store_sample(bytes.data(), to++, static_cast<Sample>(value));
                    }
                }
            });
        }
        rescale_samples(bytes, image_.type(), maxval(), max_of_type(image_.type()));
    }

private:
    std::uint32_t maxval() const { return static_cast<std::uint32_t>(image_.header.maxval); }

    PnmImage read_header() {
        image_ = {};
        read_with_netpbm(
            [&] { pnm_readpaminit(input_.stream(), &image_.header, PAM_STRUCT_SIZE(tuple_type)); });
        if (image_.header.format == PAM_FORMAT) {
            throw std::runtime_error("it has a PAM image");
        }
        if (image_.header.width == 0 || image_.header.height == 0) {
            throw std::runtime_error("it has no pixels");
        }
        image_.start = input_.position();
        if ((input_.size() - image_.start) / image_.header.height < image_.least_row_size()) {
            throw std::runtime_error("it is truncated");
        }
        if (!image_.has_rows_of_bytes()) {
            require_memory(2.0 * sizeof(sample) * image_.header.width * image_.header.depth,
                           options_);
        }
        return image_;
    }

    /// Skips the rows of the image whose header was just read. Returns whether another image
    /// follows.
    bool skip_to_next_image() {
        if (!image_.is_plain()) {
            input_.seek(image_.start + image_.least_row_size() * image_.header.height);
        } else if (input_.has_after(image_.start, 'P')) {
            for (int y = 0; y < image_.header.height; ++y) {
                parse_row();
            }
        } else {
            return false;
        }
        int is_end = 0;
        read_with_netpbm([&] { pm_nextimage(input_.stream(), &is_end); });
        char next = 0;
        input_.read_at(input_.position(), &next, 1);
        return is_end == 0 && next == 'P';
    }

    const std::vector<sample>& parse_row() {
        samples_.resize(image_.row_samples());
        tuples_.resize(image_.header.width);
        for (std::size_t x = 0; x < tuples_.size(); ++x) {
            tuples_[x] = &samples_[x * image_.header.depth];
        }
        read_with_netpbm([&] { pnm_readpamrow(&image_.header, tuples_.data()); });
        return samples_;
    }

    PnmInput input_;
    DecoderOptions options_;
    std::vector<PnmImage> images_;
    PnmImage image_;
    std::int64_t next_byte_ = 0;
    std::vector<sample> samples_;
    std::vector<tuple> tuples_;
};

}  // namespace

std::unique_ptr<PageReader> open_pnm(const std::filesystem::path& path,
                                     const DecoderOptions& options) {
    return std::make_unique<PnmDecoder>(path, options);
}

}  // namespace polyglaze::cli

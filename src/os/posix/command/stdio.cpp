#include "os/command/stdio.hpp"

#include <sys/types.h>

#include <tuple>
#include <utility>

namespace polyglaze::os {
namespace {

/// The state of a callback stream, and the functions that `fopencookie` calls with it.
struct CallbackStream {
    ReadAt read_at;
    std::int64_t size = 0;
    std::int64_t position = 0;

    static ssize_t on_read(void* cookie, char* bytes, std::size_t count) {
        CallbackStream& stream = *static_cast<CallbackStream*>(cookie);
        const std::int64_t bytes_read = stream.read_at(stream.position, {bytes, count});
        stream.position += bytes_read;
        return bytes_read;
    }

    static int on_seek(void* cookie, off64_t* offset, int origin) {
        CallbackStream& stream = *static_cast<CallbackStream*>(cookie);
        if (origin != SEEK_SET) {
            *offset += origin == SEEK_CUR ? stream.position : stream.size;
        }
        stream.position = *offset;
        return 0;
    }

    static int on_close(void* cookie) {
        delete static_cast<CallbackStream*>(cookie);
        return 0;
    }
};

}  // namespace

bool seek(std::FILE* file, std::int64_t offset, int origin) {
    return fseeko(file, offset, origin) == 0;
}

std::int64_t tell(std::FILE* file) {
    return ftello(file);
}

FilePtr open_callback_stream(ReadAt read_at, std::int64_t size) {
    auto stream = std::make_unique<CallbackStream>(CallbackStream{std::move(read_at), size});
    const cookie_io_functions_t functions{.read = CallbackStream::on_read,
                                          .seek = CallbackStream::on_seek,
                                          .close = CallbackStream::on_close};
    FilePtr file(fopencookie(stream.get(), "r", functions), std::fclose);
    if (file) {
        std::ignore = stream.release();  // `on_close` deletes it.
    }
    return file;
}

}  // namespace polyglaze::os

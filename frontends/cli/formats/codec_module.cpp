#include "formats/codec_module.hpp"

#include "errors.hpp"
#include "installation.hpp"
#include "os/shared_library.hpp"

namespace polyglaze::cli {
namespace {

const CodecModule& load_codec_module() {
    try {
        const os::SharedLibrary library(file_beside_library(POLYGLAZE_CODECS_FILE).string());
        const auto entry =
            library.find<decltype(&polyglaze_codec_module)>("polyglaze_codec_module");
        if (entry == nullptr) {
            throw Error(ErrorCode::io, POLYGLAZE_CODECS_FILE " has no entry point");
        }
        return *entry();
    } catch (const Error& error) {
        throw Error(ErrorCode::io,
                    fmt::format("cannot load the codecs for formats other than JPEG and PNG: {}",
                                error.what()));
    }
}

}  // namespace

const CodecModule& codec_module() {
    static const CodecModule& module = load_codec_module();
    return module;
}

}  // namespace polyglaze::cli

// libFuzzer's way in. FUZZ_TARGET names the target.

#include <cstdint>

#include "os/environment.hpp"
#include "targets.hpp"

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const std::uint8_t* bytes,
                                                                     std::size_t size) {
    static const std::string target = polyglaze::os::environment("FUZZ_TARGET").value();
    polyglaze::fuzz::feed(target, {reinterpret_cast<const char*>(bytes), size});
    return 0;
}

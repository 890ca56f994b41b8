// Without libFuzzer, `fuzzer FOLDER` only feeds each FOLDER/TARGET/FILE to its target.

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>

#include "os/files.hpp"
#include "targets.hpp"

int main(int /*argc*/, char** argv) try {
    int files = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(argv[1])) {
        if (entry.is_regular_file()) {
            fmt::print(stderr, "{}\n", entry.path().string());
            polyglaze::fuzz::feed(entry.path().parent_path().filename().string(),
                                  polyglaze::os::read_file(entry.path(), 1 << 20));
            ++files;
        }
    }
    return files > 0 ? 0 : 1;
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}

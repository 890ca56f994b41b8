// Stream compaction with subgroups: finds the bright ones among a million bytes.

#include <algorithm>
#include <cstdint>

#include "example.hpp"

namespace {

bool agrees_with_cpu(const pg::Kernel& compact) {
    constexpr std::uint32_t count = 1'000'003;
    constexpr std::uint32_t threshold = 200;
    std::vector<std::uint8_t> bytes;
    std::vector<std::uint32_t> expected;
    for (const float number : random_numbers(count, 1)) {
        bytes.push_back(static_cast<std::uint8_t>(255 * number));
        if (bytes.back() > threshold) {
            expected.push_back(static_cast<std::uint32_t>(bytes.size() - 1));
        }
    }

    const pg::Buffer found = pg::Buffer::from(std::vector<std::uint32_t>(1 + count));
    compact.launch(
        (count + 255) / 256,
        {{"bytes", pg::Buffer::from(bytes)}, {"found", found}, {"threshold", threshold}});

    const std::vector<std::uint32_t> words = found.read<std::uint32_t>();
    std::vector<std::uint32_t> positions(words.begin() + 1, words.begin() + 1 + words[0]);
    std::ranges::sort(positions);
    return positions == expected;
}

}  // namespace

int main(int argc, char** argv) {
    return run_example(argc, argv, agrees_with_cpu);
}

// Running totals of any length, in place. Nothing comes back to the host between the launches.

#include <numeric>

#include "example.hpp"

namespace {

void scan(const pg::Kernel& blocks, const pg::Kernel& carry, const pg::Buffer& values) {
    const std::uint64_t groups = (values.shape().x + 255) / 256;
    const pg::Buffer totals = pg::Buffer::of<std::uint32_t>(groups);
    blocks.launch(groups, {{"values", values}, {"totals", totals}});
    if (groups > 1) {
        scan(blocks, carry, totals);
        carry.launch(groups, {{"values", values}, {"totals", totals}});
    }
}

bool agrees_with_cpu(const pg::Kernel& blocks) {
    std::vector<std::uint32_t> numbers;
    for (const float number : random_numbers(300'007, 1)) {
        numbers.push_back(static_cast<std::uint32_t>(1000 * number));
    }
    const pg::Buffer values = pg::Buffer::from(numbers);
    const pg::Kernel carry = blocks.specialize({{"carries", true}});
    scan(blocks, carry, values);

    std::inclusive_scan(numbers.begin(), numbers.end(), numbers.begin());
    return values.read<std::uint32_t>() == numbers;
}

}  // namespace

int main(int argc, char** argv) {
    return run_example(argc, argv, agrees_with_cpu);
}

// The sum of a million numbers.

#include <cmath>
#include <numeric>

#include "example.hpp"

namespace {

float sum_of(const pg::Kernel& reduce, const std::vector<float>& numbers) {
    const pg::Buffer values = pg::Buffer::from(numbers);
    const pg::Buffer sums = pg::Buffer::of<float>(64);
    const pg::Buffer total = pg::Buffer::of<float>(1);
    reduce.launch(64, {{"values", values}, {"sums", sums}});
    reduce.launch(1, {{"values", sums}, {"sums", total}});
    return total.read<float>()[0];
}

bool agrees_with_cpu(const pg::Kernel& reduce) {
    const std::vector<float> numbers = random_numbers(1'000'003, 1);
    const double expected = std::accumulate(numbers.begin(), numbers.end(), 0.0);
    return std::abs(sum_of(reduce, numbers) - expected) < 1e-5 * expected;
}

}  // namespace

int main(int argc, char** argv) {
    return run_example(argc, argv, agrees_with_cpu);
}

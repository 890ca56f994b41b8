// A step of gravity, with one launch split over every device.

#include <array>
#include <cmath>

#include "example.hpp"

namespace {

constexpr std::size_t count = 2048;
constexpr double seconds = 1e-4;

/// The shader's struct, in the std430 layout.
struct alignas(16) Body {
    std::array<float, 3> position;
    float mass;
    std::array<float, 3> velocity;
};

bool has_moved_correctly(const Body& old, const Body& moved, const std::vector<Body>& bodies) {
    std::array<double, 3> pull{};
    for (const Body& other : bodies) {
        std::array<double, 3> offset{};
        for (int axis = 0; axis < 3; ++axis) {
            offset[axis] = other.position[axis] - old.position[axis];
        }
        const double distance = std::hypot(std::hypot(offset[0], offset[1], offset[2]), 0.1);
        for (int axis = 0; axis < 3; ++axis) {
            pull[axis] += offset[axis] * other.mass / std::pow(distance, 3);
        }
    }
    bool is_right = true;
    for (int axis = 0; axis < 3; ++axis) {
        const double velocity = old.velocity[axis] + pull[axis] * seconds;
        is_right &= std::abs(moved.velocity[axis] - velocity) < 1e-5 &&
                    std::abs(moved.position[axis] - old.position[axis] - velocity * seconds) < 1e-6;
    }
    return is_right;
}

bool agrees_with_cpu(const pg::Kernel& step) {
    const std::vector<float> numbers = random_numbers(count * sizeof(Body) / sizeof(float), 1);
    const pg::Buffer before = pg::Buffer::from(numbers).reshape(count, sizeof(Body));
    const pg::Buffer after = pg::Buffer::of<Body>(count);

    const pg::Split split{.parts = {{"after", 64 * sizeof(Body)}}};
    step.launch(count / 64, {{"before", before}, {"after", after}, {"seconds", seconds}},
                {.devices = pg::Device::select("all"), .split = split});

    const std::vector<Body> bodies = before.read<Body>();
    const std::vector<Body> moved = after.read<Body>();
    bool agrees = true;
    for (std::size_t index = 0; index < count; ++index) {
        agrees &= has_moved_correctly(bodies[index], moved[index], bodies);
    }
    return agrees;
}

}  // namespace

int main(int argc, char** argv) {
    return run_example(argc, argv, agrees_with_cpu);
}

// Tracers drift in a gridded wind, and spread by turbulence.
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

constexpr int side = 512, tracers = 10000, steps = 1500;
struct Point {
    double x, y;
};
#ifdef BY_REFERENCE
using Wind = const std::vector<Point> &;
#else
using Wind = std::vector<Point>;
#endif

static std::vector<Point> make_wind()
{
    std::vector<Point> wind(std::size_t{side} * side);
    double k = 8 * M_PI / side;
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++)
            wind[j * side + i] = {std::sin(k * i) * std::cos(k * j) + 0.2,
                                  -std::cos(k * i) * std::sin(k * j)};
    return wind;
}

static int cell(double position)
{
    return static_cast<int>(std::floor(position)) & (side - 1);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
static Point drift(Wind wind, Point at, std::mt19937 &random)
{
    std::normal_distribution<double> gust(0, 0.3);
    for (int step = 0; step < steps; step++) {
        Point velocity = wind[cell(at.y) * side + cell(at.x)];
        at.x += velocity.x + gust(random);
        at.y += velocity.y + gust(random);
    }
    return at;
}

int main()
{
    std::vector<Point> wind = make_wind();
    std::mt19937 random(4);
    double distance = 0;
    for (int tracer = 0; tracer < tracers; tracer++) {
        Point start = {100, double(tracer % side)}, end = drift(wind, start, random);
        distance += std::hypot(end.x - start.x, end.y - start.y);
    }
    std::printf("mean distance %.6f\n", distance / tracers);
}

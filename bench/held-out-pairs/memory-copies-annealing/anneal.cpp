// A map of porosity is smoothed by simulated annealing, which keeps its histogram.
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

using Map = std::vector<double>;
constexpr int side = 160, cells = side * side, reach = 5, trials = 430000;

static double roughness(const Map &map, int cell)
{
    double sum = 0;
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            double other = map[(cell + dy * side + dx + cells) % cells];
            sum += std::fabs(map[cell] - other) / (1 + std::sqrt(dx * dx + dy * dy));
        }
    return sum;
}

int main()
{
    std::mt19937 random(8);
    std::uniform_real_distribution<double> uniform;
    Map map(cells), saved;
    for (double &porosity : map)
        porosity = 0.3 * uniform(random);
    for (int trial = 0; trial < trials; trial++) {
        int a = int(random() % cells), b = int(random() % cells);
        double old = roughness(map, a) + roughness(map, b);
#ifndef IN_PLACE
        saved = map;
#endif
        std::swap(map[a], map[b]);
        double rise = roughness(map, a) + roughness(map, b) - old;
        if (uniform(random) > std::exp(-rise * (5 + 50.0 * trial / trials))) {
#ifdef IN_PLACE
            std::swap(map[a], map[b]);
#else
            map = saved;
#endif
        }
    }
    double total = 0;
    for (int cell = 0; cell < cells; cell++)
        total += roughness(map, cell);
    std::printf("mean roughness %.6f\n", total / cells);
}

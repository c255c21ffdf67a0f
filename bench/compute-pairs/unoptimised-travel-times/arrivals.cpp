// First arrivals of seismic waves, as shortest paths through a grid of cells.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <queue>
#include <random>
#include <vector>

constexpr int side = 300, cells = side * side, shots = 27;
using Link = std::pair<double, int>;
using Graph = std::vector<std::vector<Link>>;

static Graph make_ground()
{
    std::mt19937 random(3);
    std::uniform_real_distribution<double> slowness(0.2, 0.6);
    Graph graph(cells);
    auto join = [&](int a, int b) {
        double time = slowness(random) / (1 + double(a) / cells);
        graph[a].emplace_back(time, b);
        graph[b].emplace_back(time, a);
    };
    for (int cell = 0; cell < cells; cell++) {
        if (cell % side < side - 1)
            join(cell, cell + 1);
        if (cell + side < cells)
            join(cell, cell + side);
    }
    return graph;
}

static std::vector<double> arrivals(const Graph &graph, int source)
{
    std::vector<double> best(graph.size(), 1e30);
    std::priority_queue<Link, std::vector<Link>, std::greater<>> front;
    front.emplace(best[source] = 0, source);
    while (!front.empty()) {
        auto [time, cell] = front.top();
        front.pop();
        if (time > best[cell])
            continue;
        for (const auto &[delay, next] : graph[cell])
            if (time + delay < best[next])
                front.emplace(best[next] = time + delay, next);
    }
    return best;
}

int main()
{
    Graph graph = make_ground();
    double latest = 0;
    for (int shot = 0; shot < shots; shot++) {
        auto times = arrivals(graph, shot * side / shots);
        latest += *std::max_element(times.begin(), times.end());
    }
    std::printf("mean last arrival %.6f\n", latest / shots);
}

// The influence of papers in a network of citations, for several dampings.
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

using Graph = std::vector<std::vector<int>>;
constexpr int papers = 30000, dampings = 32;

static Graph grow()
{
    std::mt19937 random(11);
    Graph cites(papers);
    for (int i = 0; i < papers; i++)
        for (auto left = 4 + random() % 24; left > 0; left--)
            cites[i].push_back(int(random() % (i + 1)));
    return cites;
}

static std::vector<double> spread(const Graph &cites, const std::vector<double> &rank,
                                  double damping)
{
    std::vector<double> next(papers, (1 - damping) / papers);
    for (int i = 0; i < papers; i++) {
        double share = damping * rank[i] / double(cites[i].size());
        for (int cited : cites[i])
            next[cited] += share;
    }
    return next;
}

int main()
{
    Graph cites = grow();
    double entropy = 0;
    for (int d = 0; d < dampings; d++) {
        std::vector<double> rank(papers, 1.0 / papers);
        for (int round = 0; round < 40; round++)
            rank = spread(cites, rank, 0.5 + 0.4 * d / dampings);
        for (double p : rank)
            entropy -= p * std::log(p);
    }
    std::printf("mean entropy %.6f\n", entropy / dampings);
}

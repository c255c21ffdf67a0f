// The length of the branches that lead to single samples, in coalescent genealogies.
#include <cstdio>
#include <memory>
#include <random>
#include <vector>

struct Node {
    double age = 0;
    std::vector<std::unique_ptr<Node>> children;
};
constexpr int samples = 500, loci = 29000;

static std::unique_ptr<Node> coalesce(std::mt19937 &random)
{
    std::vector<std::unique_ptr<Node>> lineages(samples);
    for (auto &lineage : lineages)
        lineage = std::make_unique<Node>();
    double age = 0;
    for (int k = samples; k > 1; k--) {
        auto parent = std::make_unique<Node>();
        age += std::exponential_distribution<double>(k * (k - 1) / 2.0)(random);
        parent->age = age;
        for (int side = 0; side < 2; side++) {
            std::swap(lineages[random() % lineages.size()], lineages.back());
            parent->children.push_back(std::move(lineages.back()));
            lineages.pop_back();
        }
        lineages.push_back(std::move(parent));
    }
    return std::move(lineages[0]);
}

static double tips(const Node &node)
{
    double length = 0;
    for (const auto &child : node.children)
        length += child->children.empty() ? node.age : tips(*child);
    return length;
}

int main()
{
    std::mt19937 random(4);
    double length = 0;
    for (int locus = 0; locus < loci; locus++)
        length += tips(*coalesce(random));
    std::printf("mean length of tips %.6f\n", length / loci);
}

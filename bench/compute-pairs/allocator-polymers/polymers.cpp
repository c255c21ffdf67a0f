// The size of a polymer, as a self-avoiding walk sampled by pivot moves.
#include <cstdio>
#include <random>
#include <unordered_set>
#include <vector>

constexpr int beads = 300, moves = 250000;
struct Site {
    int x, y;
};
using Chain = std::vector<Site>;

static Chain pivot(Chain chain, int at, int sign)
{
    Site centre = chain[at];
    for (int i = at + 1; i < beads; i++)
        chain[i] = {centre.x - sign * (chain[i].y - centre.y),
                    centre.y + sign * (chain[i].x - centre.x)};
    return chain;
}

static bool avoids_itself(const Chain &chain)
{
    std::unordered_set<int> visited;
    visited.reserve(beads);
    for (Site site : chain)
        if (!visited.insert(site.x * 1021 + site.y).second)
            return false;
    return true;
}

int main()
{
    std::mt19937 random(2);
    Chain chain(beads);
    for (int i = 0; i < beads; i++)
        chain[i] = {i, 0};
    double square = 0;
    for (int move = 0; move < moves; move++) {
        int at = int(random() % beads);
        Chain trial = pivot(chain, at, random() % 2 ? 1 : -1);
        if (avoids_itself(trial))
            chain.swap(trial);
        square += chain.back().x * chain.back().x + chain.back().y * chain.back().y;
    }
    std::printf("mean square end-to-end distance %.4f\n", square / moves);
}

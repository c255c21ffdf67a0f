// How many base pairs shuffled copies of an RNA can form, by Nussinov's recursion.
#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

constexpr int bases = 400, shuffles = 120, hairpin = 3;

static bool can_pair(char a, char b)
{
    if (a > b)
        std::swap(a, b);
    return (b == 'U' && (a == 'A' || a == 'G')) || (a == 'C' && b == 'G');
}

static int most_pairs(const std::string &rna)
{
    std::vector<std::vector<int>> best(bases, std::vector<int>(bases));
    for (int span = hairpin + 1; span < bases; span++)
        for (int i = 0, j = span; j < bases; i++, j++) {
            int score = best[i + 1][j - 1] + can_pair(rna[i], rna[j]);
            for (int k = i; k < j; k++)
                score = std::max(score, best[i][k] + best[k + 1][j]);
            best[i][j] = score;
        }
    return best[0][bases - 1];
}

int main()
{
    std::mt19937 random(8);
    std::string rna;
    for (int i = 0; i < bases; i++)
        rna += "ACGU"[random() % 4];
    double total = 0;
    for (int copy = 0; copy < shuffles; copy++) {
        std::shuffle(rna.begin(), rna.end(), random);
        total += most_pairs(rna);
    }
    std::printf("mean number of pairs %.4f\n", total / shuffles);
}

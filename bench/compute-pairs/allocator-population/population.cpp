// A Wright-Fisher population in which harmful mutations balance selection.
#include <cmath>
#include <cstdio>
#include <list>
#include <random>
#include <vector>

constexpr int size = 2000, generations = 1100;
struct Mutation {
    double position, effect;
};
using Genome = std::list<Mutation>;
using Random = std::mt19937_64;

static double fitness(const Genome &genome)
{
    double load = 0;
    for (const Mutation &mutation : genome)
        load += mutation.effect;
    return std::exp(-load);
}

static Genome offspring(const Genome &mother, const Genome &father, Random &random)
{
    std::uniform_real_distribution<double> uniform;
    double crossover = uniform(random);
    Genome child;
    for (const Mutation &mutation : mother)
        if (mutation.position < crossover)
            child.push_back(mutation);
    for (const Mutation &mutation : father)
        if (mutation.position >= crossover)
            child.push_back(mutation);
    if (uniform(random) < 0.5)
        child.push_back({uniform(random), 0.02 + 0.02 * uniform(random)});
    return child;
}

int main()
{
    Random random(8);
    std::vector<Genome> population(size);
    std::vector<double> weights(size);
    for (int generation = 0; generation < generations; generation++) {
        for (int i = 0; i < size; i++)
            weights[i] = fitness(population[i]);
        std::discrete_distribution<int> parent(weights.begin(), weights.end());
        std::vector<Genome> next(size);
        for (Genome &child : next) {
            int mother = parent(random), father = parent(random);
            child = offspring(population[mother], population[father], random);
        }
        population.swap(next);
    }
    double mean = 0;
    for (const Genome &genome : population)
        mean += fitness(genome) / size;
    std::printf("mean fitness %.6f\n", mean);
}

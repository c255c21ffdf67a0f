// How often the words of 21 bases recur in reads of a genome.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <map>
#include <random>
#include <vector>

constexpr int k = 21, length = 150, reads = 8000, samples = 25;
using Words = std::vector<std::uint64_t>;

static void sequence(const std::vector<std::uint8_t> &genome, std::mt19937 &random, Words &words)
{
    words.clear();
    for (int read = 0; read < reads; read++) {
        std::size_t start = random() % (genome.size() - length);
        std::uint64_t word = 0;
        for (int i = 0; i < length; i++) {
            std::uint64_t base = random() % 200 ? genome[start + i] : random() % 4;
            word = (word << 2 | base) & ((1ULL << 2 * k) - 1);
            if (i >= k - 1)
                words.push_back(word);
        }
    }
}

static void count(Words &words, std::map<long, long> &spectrum)
{
    std::sort(words.begin(), words.end());
    for (auto first = words.begin(); first != words.end();) {
        auto last = std::find_if(first, words.end(), [&](auto word) { return word != *first; });
        spectrum[last - first]++;
        first = last;
    }
}

int main()
{
    std::mt19937 random(12);
    std::vector<std::uint8_t> genome(100000);
    std::generate(genome.begin(), genome.end(), [&] { return random() % 4; });
    std::map<long, long> spectrum;
    Words words;
    for (int sample = 0; sample < samples; sample++) {
        sequence(genome, random, words);
        count(words, spectrum);
    }
    auto peak = std::max_element(spectrum.upper_bound(2), spectrum.end(),
                                 [](const auto &a, const auto &b) { return a.second < b.second; });
    std::printf("coverage %ld, lone words %ld\n", peak->first, spectrum[1]);
}

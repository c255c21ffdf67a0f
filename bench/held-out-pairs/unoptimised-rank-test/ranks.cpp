// The power of a rank-sum test on skewed samples, by simulation.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

struct Subject {
    double response;
    bool treated;
};
constexpr int group = 300, trials = 14500;

static void draw(std::vector<Subject> &subjects, std::mt19937 &random)
{
    std::lognormal_distribution<double> response(0, 1);
    for (int i = 0; i < 2 * group; i++)
        subjects[i] = {response(random) * (i < group ? 1.2 : 1), i < group};
}

static double score(std::vector<Subject> &subjects)
{
    std::sort(subjects.begin(), subjects.end(),
              [](const Subject &a, const Subject &b) { return a.response < b.response; });
    double sum = 0;
    for (int i = 0; i < 2 * group; i++)
        if (subjects[i].treated)
            sum += i + 1;
    return (sum - group * (group + 0.5)) / (group * std::sqrt((2 * group + 1) / 12.0));
}

int main()
{
    std::mt19937 random(7);
    std::vector<Subject> subjects(2L * group);
    int found = 0;
    for (int trial = 0; trial < trials; trial++) {
        draw(subjects, random);
        found += std::fabs(score(subjects)) > 1.96;
    }
    std::printf("power %.4f\n", double(found) / trials);
}

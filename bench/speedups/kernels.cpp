// kernels NAME: work with the standard library's containers. Without a name, lists them.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <list>
#include <map>
#include <string>
#include <vector>

static std::vector<double> numbers(size_t count)
{
    std::vector<double> all(count);
    for (size_t i = 0; i < count; i++)
        all[i] = double(i * 2654435761U % 100003) / 100003;
    return all;
}

static double sorting()
{
    std::vector<double> all = numbers(20000);
    std::sort(all.begin(), all.end());
    return all[5];
}

static double counting()
{
    std::map<int, double> bins;
    for (double x : numbers(20000))
        bins[int(x * 500)] += x;
    return bins[5];
}

static double moving()
{
    static std::vector<std::array<double, 3>> at(1000), speed(1000, {1, 2, 3});
    for (int step = 0; step < 300; step++)
        for (size_t i = 0; i < at.size(); i++)
            for (size_t k = 0; k < 3; k++)
                at[i][k] += 1e-3 * speed[i][k];
    return at[5][1];
}

static double rotating()
{
    static std::vector<std::complex<double>> wave(1000, 1);
    for (int step = 0; step < 300; step++)
        for (auto &z : wave)
            z *= std::complex<double>(0.6, 0.8);
    return wave[5].real();
}

static double queueing()
{
    std::list<double> waiting;
    for (int i = 0; i < 100000; i++) {
        waiting.push_back(i);
        if (i % 256 == 255)
            waiting.clear();
    }
    return double(waiting.size());
}

int main(int argc, char **argv)
{
    const std::map<std::string, double (*)()> kernels = {{"sorting", sorting},
                                                         {"counting", counting},
                                                         {"moving", moving},
                                                         {"rotating", rotating},
                                                         {"queueing", queueing}};
    double sum = 0;
    for (const auto &[name, run] : kernels) {
        if (argc < 2)
            std::puts(name.c_str());
        for (int round = 0; argc > 1 && name == argv[1] && round < 100; round++)
            sum += run();
    }
    return sum == 1.5;
}

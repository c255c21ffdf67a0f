// Sharpens a field of stars by Richardson-Lucy deconvolution.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

using Image = std::vector<double>;
constexpr long side = 2200, pixels = side * side;
constexpr int rounds = 22;

static Image blur(const Image &in)
{
    Image out(pixels, 1);
    for (long i = side; i < pixels - side; i++)
        out[i] = 0.4 * in[i] + 0.15 * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
    return out;
}

static Image ratio(const Image &a, const Image &b)
{
    Image out(pixels);
    for (long i = 0; i < pixels; i++)
        out[i] = a[i] / b[i];
    return out;
}

static Image expose()
{
    std::mt19937 random(5);
    Image sky(pixels, 10);
    for (int star = 0; star < 5000; star++)
        sky[random() % pixels] += 900;
    Image seen = blur(sky);
    std::normal_distribution<double> noise(0, 0.1);
    for (double &pixel : seen)
        pixel += noise(random);
    return seen;
}

int main()
{
    Image seen = expose(), estimate = seen;
    for (int round = 0; round < rounds; round++) {
        Image correction = blur(ratio(seen, blur(estimate)));
        for (long i = 0; i < pixels; i++)
            estimate[i] *= correction[i];
    }
    std::printf("brightest pixel %.5f\n", *std::max_element(estimate.begin(), estimate.end()));
}

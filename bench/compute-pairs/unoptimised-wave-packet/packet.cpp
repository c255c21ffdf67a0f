// A wave packet tunnels through a barrier, by split steps of the Schroedinger equation.
#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

using Complex = std::complex<double>;
using Wave = std::vector<Complex>;
constexpr int points = 2048, steps = 4000;
constexpr double length = 400, dt = 0.0075;

static void transform(const Complex *in, Complex *out, long n, long stride, const Wave &roots)
{
    if (n == 1) {
        *out = *in;
        return;
    }
    transform(in, out, n / 2, 2 * stride, roots);
    transform(in + stride, out + n / 2, n / 2, 2 * stride, roots);
    for (long k = 0; k < n / 2; k++) {
        Complex odd = roots[k * stride] * out[k + n / 2];
        out[k + n / 2] = out[k] - odd;
        out[k] += odd;
    }
}

static void kick(Wave &wave, const Wave &phase)
{
    for (int i = 0; i < points; i++)
        wave[i] *= phase[i];
}

int main()
{
    Wave psi(points), spectrum(points), forward, backward, potential, kinetic;
    for (int i = 0; i < points; i++) {
        double x = length * i / points - length / 2;
        double k = 2 * M_PI / length * (i < points / 2 ? i : i - points);
        psi[i] = std::polar(std::exp(-(x + 25) * (x + 25) / 50), 2 * x);
        forward.push_back(std::polar(1.0, -2 * M_PI * i / points));
        backward.push_back(std::conj(forward.back()));
        potential.push_back(std::polar(1.0, -dt * 2.2 * std::exp(-x * x)));
        kinetic.push_back(std::polar(1.0 / points, -dt * k * k / 2));
    }
    for (int step = 0; step < steps; step++) {
        kick(psi, potential);
        transform(psi.data(), spectrum.data(), points, 1, forward);
        kick(spectrum, kinetic);
        transform(spectrum.data(), psi.data(), points, 1, backward);
    }
    double beyond = 0;
    for (int i = points / 2; i < points; i++)
        beyond += std::norm(psi[i]);
    std::printf("transmitted weight %.6f\n", beyond);
}

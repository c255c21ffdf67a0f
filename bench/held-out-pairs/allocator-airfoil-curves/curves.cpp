// The perimeters of a family of airfoils, drawn as Bezier curves.
#include <cmath>
#include <cstdio>
#include <vector>

struct Point {
    double x, y;
};
using Polygon = std::vector<Point>;
constexpr int shapes = 14000, pieces = 2000;

static Point between(Point a, Point b, double t)
{
    return {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
}

static Point evaluate(const Polygon &control, double t)
{
#ifdef REUSE
    static Polygon level, next;
#else
    Polygon level;
#endif
    level = control;
    while (level.size() > 1) {
#ifndef REUSE
        Polygon next;
#endif
        next.resize(level.size() - 1);
        for (size_t i = 0; i < next.size(); i++)
            next[i] = between(level[i], level[i + 1], t);
        level.swap(next);
    }
    return level[0];
}

int main()
{
    double total = 0;
    for (int shape = 0; shape < shapes; shape++) {
        double h = 0.05 + 0.2 * shape / shapes;
        Polygon control = {{1, 0}, {0.4, h}, {-0.2, h}, {-0.2, -h}, {0.5, -h / 3}, {1, 0}};
        Point last = control[0];
        for (int i = 1; i <= pieces; i++) {
            Point p = evaluate(control, (1 - std::cos(M_PI * i / pieces)) / 2);
            total += std::hypot(p.x - last.x, p.y - last.y);
            last = p;
        }
    }
    std::printf("mean perimeter %.6f\n", total / shapes);
}

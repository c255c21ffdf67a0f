// Local alignment of reads to a reference, with affine gap costs.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GENOME = 8000, LENGTH = 150, READS = 200, OPEN = 5, EXTEND = 1 };
static char genome[GENOME];

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static void draw_read(char *read)
{
    memcpy(read, genome + lrand48() % (GENOME - LENGTH), LENGTH);
    for (int i = 0; i < LENGTH; i++)
        if (drand48() < 0.08)
            read[i] = "ACGT"[lrand48() % 4];
}

static int align(const char *read)
{
    int score[LENGTH + 1] = {0}, gap[LENGTH + 1] = {0}, best = 0;
    for (int i = 0; i < GENOME; i++) {
        int diagonal = 0, across = 0;
        for (int j = 1; j <= LENGTH; j++) {
            gap[j] = larger(gap[j] - EXTEND, score[j] - OPEN);
            across = larger(across - EXTEND, score[j - 1] - OPEN);
            int match = diagonal + (genome[i] == read[j - 1] ? 2 : -3);
            diagonal = score[j];
            score[j] = larger(larger(match, 0), larger(gap[j], across));
            if (score[j] > best)
                best = score[j];
        }
    }
    return best;
}

int main(void)
{
    srand48(11);
    for (int i = 0; i < GENOME; i++)
        genome[i] = "ACGT"[lrand48() % 4];
    long total = 0;
    for (int i = 0; i < READS; i++) {
        char read[LENGTH];
        draw_read(read);
        total += align(read);
    }
    printf("total score %ld\n", total);
    return 0;
}

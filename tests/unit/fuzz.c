#include <string.h>
#include <sys/stat.h>

#include "fuzz/targets.h"
#include "support/test.h"

static void insert(fr_bytes *input, size_t at, const void *bytes, size_t count)
{
    FR_RESERVE(*input, input->count + count);
    memmove(input->at + at + count, input->at + at, input->count - at);
    memcpy(input->at + at, bytes, count);
    input->count += count;
}

static void mutate(fr_bytes *input, const fr_bytes *other)
{
    static const char *const words[] = {
        "\n", "\"", "-", "0", "1e308", "99999999999999999999", "nan", ",", "[", "\xff\xff\xff\x7f"};
    size_t at = random_below(input->count), from = random_below(other->count),
           length = (size_t)fr_min(random_below(40), (int64_t)(input->count - at - 1));
    const char *word = words[random_below(FR_COUNT(words))];
    uint32_t how = random_below(6);
    if (how < 3) {
        input->at[at] = (uint8_t)(how ? input->at[at] ^ 1U << random_below(8) : random_word());
    } else if (how == 3) {
        memmove(input->at + at, input->at + at + length, input->count - at - length);
        input->count -= length;
    } else if (how == 4) {
        insert(input, at, word, strlen(word));
    } else {
        insert(input, at, other->at + from,
               (size_t)fr_min((int64_t)length, (int64_t)(other->count - from)));
    }
}

/* Seeds whose names begin with `found-` once broke their parser, and may be refused. */
TEST(no_parser_is_harmed_by_its_seeds_or_their_mutations)
{
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        const char *folder = scratch_path();
        mkdir(folder, 0700);
        fuzz_inputs seeds = fuzz_seeds(target);
        size_t accepted = 0;
        for (size_t i = 0; i < seeds.count; i++)
            accepted += fuzz_run(target, folder, seeds.at[i].at, seeds.at[i].count);
        if (!accepted)
            fail_msg("the target %s accepts none of its seeds", target->name);
        for (int trial = 0; trial < (target->run == fuzz_run_payloads ? 150 : 600) && accepted;
             trial++) {
            const fr_bytes *seed = &seeds.at[random_below(seeds.count)];
            fr_bytes input = {0};
            insert(&input, 0, seed->at, seed->count);
            for (uint32_t edits = 1 + random_below(4); edits--;)
                mutate(&input, &seeds.at[random_below(seeds.count)]);
            fuzz_run(target, folder, input.at, input.count);
            free(input.at);
        }
        fuzz_inputs_free(&seeds);
    }
}

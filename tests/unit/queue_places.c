/* Machines with a topology: their files, and where jobs go on them. */
#include <stdio.h>
#include <string.h>

#include "queue/cluster/partitions.h"
#include "support/batch_jobs.h"
#include "support/test.h"

#define TREE \
    "SwitchName=top Switches=g[0-1]\nSwitchName=g0 Switches=s[0-1]\nSwitchName=g1 " \
    "Switches=s[2-3]\n" \
    "SwitchName=s0 Nodes=n[00-07]\nSwitchName=s1 Nodes=n[08-15]\n" \
    "SwitchName=s2 Nodes=n[16-23]\nSwitchName=s3 Nodes=n[24-29],big[1-2]\n"
#define BLOCKS \
    "BlockName=s0 Nodes=n[00-07]\nBlockName=s1 Nodes=n[08-15]\nBlockName=s2 Nodes=n[16-23]\n" \
    "BlockName=s3 Nodes=n[24-31]\nBlockSizes=8,16\n"

static const fr_batch_policy *const policies[] = {&fr_batch_policy_fcfs, &fr_batch_policy_easy,
                                                  &fr_batch_policy_conservative,
                                                  &fr_batch_policy_wfp};

static bool share_a_midplane(const fr_partition *a, const fr_partition *b)
{
    for (size_t i = 0; i < a->midplanes.count; i++)
        for (size_t k = 0; k < b->midplanes.count; k++)
            if (a->midplanes.at[i] == b->midplanes.at[k])
                return true;
    return false;
}

static bool conflict(const fr_partitions *layout, uint32_t a, uint32_t b)
{
    return layout->conflicts[a * layout->words + b / 64] >> b % 64 & 1;
}

static bool conflict_by_wire(const fr_partitions *layout, uint32_t a, uint32_t b)
{
    return conflict(layout, a, b) && !share_a_midplane(&layout->all.at[a], &layout->all.at[b]);
}

static uint32_t partition_named(const fr_partitions *layout, const char *name)
{
    name += strncmp(name, "ANL-", 4) == 0 ? 4 : 0;
    uint32_t number = fr_index_find(&layout->names, name, strlen(name));
    assert_int_not_equal(number, FR_NONE);
    return number;
}

/* FORERUN_WIRE_CONFLICTS may name a file of the real machine's pairs, two names on each line. */
TEST(intrepid_has_its_partitions_and_75_conflicts_by_wire)
{
    fr_error err;
    fr_batch_cluster *cluster = fr_batch_cluster_open("intrepid", &err);
    const fr_partitions *layout = cluster->layout;
    static const size_t tori[] = {80, 40, 20, 10, 5, 3, 1, 2, 1}, meshes[9] = {0, 40, 0, 10};
    assert_int_equal(cluster->nodes, 40960);
    assert_int_equal(layout->sizes.count, FR_COUNT(tori));
    for (size_t i = 0; i < FR_COUNT(tori); i++) {
        assert_int_equal(layout->sizes.at[i].members[0].count, tori[i]);
        assert_int_equal(layout->sizes.at[i].members[1].count, meshes[i]);
    }
    size_t pairs = 0, listed = 0;
    for (uint32_t a = 0; a < layout->all.count; a++)
        for (uint32_t b = 0; b < a; b++)
            pairs += conflict_by_wire(layout, a, b);
    assert_int_equal(pairs, 75);
    uint32_t mesh = partition_named(layout, "MESH-R01-1024");
    assert_true(conflict_by_wire(layout, partition_named(layout, "R00-1024"), mesh));
    assert_false(conflict_by_wire(layout, partition_named(layout, "MESH-R00-1024"), mesh));
    const char *path = getenv("FORERUN_WIRE_CONFLICTS");
    FILE *file = path ? fopen(path, "re") : NULL;
    for (char line[300], a[100], b[100]; file && fgets(line, sizeof line, file);)
        if (*line != '#' && sscanf(line, "%99s %99s", a, b) == 2)
            listed +=
                conflict_by_wire(layout, partition_named(layout, a), partition_named(layout, b));
    if (file)
        fclose(file);
    assert_int_equal(listed, path ? 75 : 0);
    fr_batch_cluster_free(cluster);
}

/* Each job's start and place, and a star if it is relaxed. Frees the cluster. */
static void places_are(fr_batch_cluster *cluster, fr_job_placement placement, const char *rows,
                       const char *expected)
{
    fr_batch_log log = batch_log_from(rows, "submit,run,nodes");
    fr_queue_rules rules = queue_rules(&fr_batch_policy_easy, placement);
    rules.names_places = true;
    fr_batch_schedule schedule = fr_batch_schedule_make(jobs_of(&log), cluster, &rules);
    char text[600], *to = text;
    for (size_t i = 0; i < log.jobs.count; i++)
        to += sprintf(to, "%s%g %s%s", i ? ", " : "", (double)schedule.jobs[i].start_ms / 1e3,
                      (const char *)fr_index_key(&schedule.place_names, schedule.places[i]),
                      schedule.jobs[i].is_relaxed ? "*" : "");
    assert_string_equal(text, expected);
    fr_batch_schedule_free(&schedule);
    fr_batch_log_free(&log);
    fr_batch_cluster_free(cluster);
}

TEST(a_job_that_fits_a_leaf_insists_on_one_until_it_may_relax)
{
    const char *rows = "0,100,6\n0,100,6\n0,100,6\n0,100,6\n0,100,4\n",
               *machines[] = {TREE, BLOCKS};
#define FIRST "0 s0:6, 0 s1:6, 0 s2:6, 0 s3:6, "
    for (size_t i = 0; i < FR_COUNT(machines); i++) {
        places_are(cluster_from(machines[i]), FR_PLACE_STRICT, rows, FIRST "100 s0:4");
        places_are(cluster_from(machines[i]), FR_PLACE_INSENSITIVE, rows, FIRST "100 s0:4");
        places_are(cluster_from(machines[i]), FR_PLACE_RELAXED, rows, FIRST "0 s0:2 s1:2*");
        places_are(cluster_from(machines[i]), FR_PLACE_WAIT_THEN_RELAX, rows,
                   FIRST "20 s0:2 s1:2*");
    }
    /* Two leaves are free, but under different switches. */
    places_are(cluster_from(TREE), FR_PLACE_STRICT, "0,9,8\n0,99,8\n0,9,8\n0,50,8\n1,9,12\n",
               "0 s0:8, 0 s1:8, 0 s2:8, 0 s3:8, 50 s2:8 s3:4");
}

TEST(small_partitions_are_packed_and_an_overdue_job_takes_a_mesh)
{
    fr_error err;
    places_are(
        fr_batch_cluster_open("intrepid", &err), FR_PLACE_WAIT_THEN_RELAX,
        "0,50,32768\n0,50,8192\n1,9,600\n1,9,1024\n99,9,1024\n",
        "0 R00-R37-32768, 0 R40-R47-8192, 50 MESH-R00-1024*, 50 MESH-R01-1024*, 99 R00-1024");
}

/* A partition's name, or words such as s2:5. */
static void add_place(const fr_batch_cluster *cluster, const char *place, uint64_t *used)
{
    for (const char *at = place; !cluster->kind->has_bits && (at = strchr(at, ':')); at++)
        used[1 + at[-1] - '0'] += strtoul(at + 1, NULL, 10);
}

static void check_instant(const fr_batch_cluster *cluster, const fr_batch_schedule *schedule,
                          size_t count, size_t job)
{
    int64_t now_ms = schedule->jobs[job].start_ms;
    uint64_t used[5] = {0}, nodes = 0;
    for (size_t i = 0; i < count; i++) {
        if (schedule->jobs[i].start_ms > now_ms || schedule->jobs[i].end_ms <= now_ms)
            continue;
        const char *place = fr_index_key(&schedule->place_names, schedule->places[i]),
                   *own = fr_index_key(&schedule->place_names, schedule->places[job]);
        nodes += schedule->jobs[i].held_nodes;
        add_place(cluster, place, used);
        if (cluster->kind->has_bits && i != job)
            assert_false(conflict(cluster->layout, partition_named(cluster->layout, place),
                                  partition_named(cluster->layout, own)));
    }
    assert_true(nodes <= cluster->nodes);
    for (size_t leaf = 1; leaf < 5; leaf++)
        assert_true(used[leaf] <= 8);
    assert_int_equal(used[1] + used[2] + used[3] + used[4], cluster->kind->has_bits ? 0 : nodes);
}

static void check_schedule(const fr_batch_cluster *cluster, const fr_batch_log *log,
                           fr_queue_rules rules)
{
    rules.names_places = rules.keeps_occupancy = true;
    fr_batch_schedule schedule = fr_batch_schedule_make(jobs_of(log), cluster, &rules);
    double held = 0, waited = 0, all = 0, drawn = 0;
    for (size_t i = 0; i < log->jobs.count; i++) {
        const fr_batch_job *job = &log->jobs.at[i];
        const fr_job_outcome *own = &schedule.jobs[i];
        const char *place = fr_index_key(&schedule.place_names, schedule.places[i]);
        int64_t wait_ms = own->start_ms - 1000 * job->submit_s, leaves = 1;
        assert_true(wait_ms >= 0 && own->held_nodes >= job->nodes);
        assert_near(own->end_ms - own->start_ms,
                    1e3 * job->run_s * (1 + own->is_relaxed * job->slowdown), 0.51);
        assert_true(!own->is_relaxed || rules.placement == FR_PLACE_RELAXED ||
                    (rules.placement == FR_PLACE_INSENSITIVE && job->is_insensitive) ||
                    (rules.placement == FR_PLACE_WAIT_THEN_RELAX && wait_ms >= rules.patience_ms));
        for (const char *at = place; (at = strchr(at, ' ')); at++)
            leaves++;
        if (cluster->kind->has_bits)
            assert_int_equal(own->is_relaxed, *place == 'M');
        else if (!own->is_relaxed)
            assert_int_equal(leaves, (job->nodes + 7) / 8);
        check_instant(cluster, &schedule, log->jobs.count, i);
        held += (double)own->held_nodes * (double)(own->end_ms - own->start_ms);
        waited += (double)wait_ms;
    }
    for (size_t state = 0; state < FR_NODE_STATES; state++) {
        assert_true(schedule.total.node_ms[state] >= 0);
        all += schedule.total.node_ms[state];
        for (size_t i = 0; i < schedule.steps.count; i++)
            drawn += schedule.steps.at[i].node_ms[state];
    }
    assert_near(schedule.total.node_ms[FR_NODE_STRICT] + schedule.total.node_ms[FR_NODE_RELAXED],
                held, 0.5);
    assert_near(all, cluster->nodes * (double)(schedule.end_ms - schedule.begin_ms), 0.5);
    assert_near(drawn, all, 0.5);
    assert_near(schedule.total.waiting_job_ms, waited, 0.5);
    fr_batch_schedule_free(&schedule);
}

TEST(every_schedule_keeps_its_rules_and_accounts_for_all_time)
{
    fr_error err;
    fr_batch_cluster *clusters[] = {cluster_from(TREE), cluster_from(BLOCKS),
                                    fr_batch_cluster_open("intrepid", &err)};
    for (size_t trial = 0; trial < 24; trial++) {
        const fr_batch_cluster *cluster = clusters[trial % 3];
        fr_batch_log log = random_batch_log(80, cluster->largest_job / (trial % 2 ? 1 : 2));
        for (size_t policy = 0; policy < FR_COUNT(policies); policy++)
            for (fr_job_placement placement = 0; placement < FR_PLACEMENTS; placement++)
                check_schedule(cluster, &log, queue_rules(policies[policy], placement));
        fr_batch_log_free(&log);
    }
    for (size_t i = 0; i < FR_COUNT(clusters); i++)
        fr_batch_cluster_free(clusters[i]);
}

TEST(a_topology_that_hinders_nothing_gives_the_flat_schedule)
{
    fr_batch_cluster *flat = fr_batch_cluster_flat(32), *tree = cluster_from(TREE),
                     *leaf = cluster_from("SwitchName=s Nodes=n[1-32]");
    for (size_t trial = 0; trial < 80; trial++) {
        fr_batch_log log = random_batch_log(60, 32);
        fr_queue_rules rules = queue_rules(policies[trial % 4], FR_PLACE_RELAXED);
        rules.has_one_slowdown = true;
        /* A reservation names its leaves, so only without one is a tree the same as no tree. */
        fr_batch_schedule a = fr_batch_schedule_make(jobs_of(&log), flat, &rules),
                          b = fr_batch_schedule_make(jobs_of(&log), trial % 4 ? leaf : tree,
                                                     &rules);
        for (size_t i = 0; i < log.jobs.count; i++)
            assert_int_equal(a.jobs[i].start_ms, b.jobs[i].start_ms);
        assert_near(b.total.node_ms[FR_NODE_FRAGMENTED], 0, 0);
        fr_batch_schedule_free(&a);
        fr_batch_schedule_free(&b);
        fr_batch_log_free(&log);
    }
    fr_batch_cluster_free(flat);
    fr_batch_cluster_free(tree);
    fr_batch_cluster_free(leaf);
}

TEST(a_topology_is_read_as_slurm_reads_it)
{
    static const struct {
        const char *text;
        uint32_t nodes, largest;
    } cases[] = {
        {"# two fabrics\nswitchname=a NODES=r[1-2]n[01-04] # racks\nSwitchName=b Nodes=x1,\\\nx2 "
         "LinkSpeed=9",
         10, 8},
        {"SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[3-6]\nSwitchName=c "
         "Switches=a,b\nSwitchName=d Switches=a,b",
         6, 6},
        {"BlockName=a Nodes=n[1-4]\nBlockName=spare\nBlockName=c Nodes=n[05-08,5]", 9, 9},
        {"SwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-4]\nSwitchName=b Level=0 Nodes=(null)\n"
         "SwitchName=c Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=a,b",
         4, 4},
        {"MidplaneNodes=32\nPartition=a Midplanes=m0\nPartition=b Midplanes=m[1-2] Cables=c", 96,
         64}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        fr_batch_cluster *cluster = cluster_from(cases[i].text);
        assert_int_equal(cluster->nodes, cases[i].nodes);
        assert_int_equal(cluster->largest_job, cases[i].largest);
        fr_batch_cluster_free(cluster);
    }
}

TEST(blocks_as_scontrol_shows_them_join_as_in_the_file)
{
    fr_batch_cluster *written = cluster_from(BLOCKS),
                     *shown = cluster_from(
                         "BlockName=s0 BlockIndex=0 Nodes=n[00-07] BlockSize=8\n"
                         "BlockName=s1 BlockIndex=1 Nodes=n[08-15] BlockSize=8\n"
                         "BlockName=s2 BlockIndex=2 Nodes=n[16-23] BlockSize=8\n"
                         "BlockName=s3 BlockIndex=3 Nodes=n[24-31] BlockSize=8\n"
                         "AggregatedBlock=s[0-1] BlockIndex=4 Nodes=n[00-15] BlockSize=16\n"
                         "AggregatedBlock=s[2-3] BlockIndex=5 Nodes=n[16-31] BlockSize=16\n");
    assert_true(shown->nodes == 32 && !shown->shared_nodes);
    for (uint32_t nodes = 1; nodes <= 32; nodes++)
        assert_int_equal(shown->kind->need(shown, nodes).level,
                         written->kind->need(written, nodes).level);
    fr_batch_cluster_free(written);
    fr_batch_cluster_free(shown);
}

TEST(a_bad_machine_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"SwitchName=a Nodes=n1\nSwitchName=b Switches=a,c", "m:2: no line defines the switch `c`"},
        {"SwitchName=a Switches=b\nSwitchName=b Switches=a",
         "m:1: the switches below this one form a circle"},
        {"SwitchName=a Nodes=n[1-4", "m:1: `n[1-4` leaves a bracket open"},
        {"SwitchName=a Nodes=n[1-999999999]", "over 2 million names"},
        {"BlockName=a Nodes=n1\nBlockSizes=4,12", "m:2: BlockSizes is `4,12`"},
        {"Partition=a Midplanes=m", "MidplaneNodes=512"},
        {"MidplaneNodes=8\nPartition=a Midplanes=m Network=mesh", "m:2: no torus has"},
        {"BlockName=a Nodes=n1 BlockSize=4\nAggregatedBlock=a BlockSize=6",
         "m:2: BlockSize is `6`"},
        {"---\n- topology: all\n  tree:", "give the output of `scontrol show topology`"},
        {"NodeName=n1", "SwitchName="}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        fr_error err;
        assert_null(open_cluster_text(cases[i][0], &err));
        assert_contains(err.text, cases[i][1]);
    }
}

TEST(a_damaged_machine_is_refused_or_can_run_its_largest_job)
{
    static const char *const texts[] = {
        TREE, BLOCKS,
        "MidplaneNodes=8\nPartition=a Midplanes=m[0-1] Cables=c[0-1]\nPartition=b Midplanes=m[2-3] "
        "Cables=c1 Network=mesh\n"};
    for (size_t trial = 0; trial < 3000; trial++) {
        char *text = fr_copy_text(texts[trial % 3]);
        for (size_t n = 1 + random_below(3), size = strlen(text); n; n--)
            text[random_below(size)] = "[]-,=\n\\# 019sg\""[random_below(15)];
        fr_error err;
        fr_batch_cluster *cluster = open_cluster_text(text, &err);
        fr_need need = cluster ? cluster->kind->need(cluster, cluster->largest_job) : (fr_need){0};
        assert_true(cluster ? fr_resources_find(cluster, cluster->empty,
                                                (fr_place_request){&need, false, 0}, NULL)
                            : *err.text == '/');
        fr_batch_cluster_free(cluster);
        free(text);
    }
}

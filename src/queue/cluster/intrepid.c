/* Intrepid, Argonne's Blue Gene/P: 5 rows of 8 racks, each of 2 midplanes.
 *
 * Each line of four midplanes has one ring of cables. A torus that is two long needs the whole ring
 * for its way back, and a mesh only its own half. That happens along Z to the partitions of one
 * rack, and along Y to those of four. Other cables cause no conflict beyond the midplanes'. */
#include <string.h>

#include "queue/cluster.h"

enum { ROWS = 5, RACKS = 8 };

static void put_row(char **text, int row)
{
    for (int rack = 0; rack < RACKS; rack++)
        for (int half = 0; half < 2; half++)
            fr_append(text, "", "Partition=R%d%d-M%d-512 Midplanes=R%d%d-M%d\n", row, rack, half,
                      row, rack, half);
    for (int rack = 0; rack < RACKS; rack++) {
        fr_append(text, "", "Partition=R%d%d-1024 Midplanes=R%d%d-M[0-1] Cables=Z%d%d-[0-1]\n", row,
                  rack, row, rack, row, rack / 2);
        fr_append(text, "",
                  "Partition=MESH-R%d%d-1024 Midplanes=R%d%d-M[0-1] Cables=Z%d%d-%d Network=mesh\n",
                  row, rack, row, rack, row, rack / 2, rack % 2);
    }
    for (int rack = 0; rack < RACKS; rack += 2)
        fr_append(text, "", "Partition=R%d%d-R%d%d-2048 Midplanes=R%d[%d-%d]-M[0-1]\n", row, rack,
                  row, rack + 1, row, rack, rack + 1);
    for (int rack = 0; rack < RACKS; rack += 4) {
        FR_AUTO char *rest = fr_format("R%d%d-R%d%d-4096 Midplanes=R%d[%d-%d]-M[0-1] Cables=Y%d",
                                       row, rack, row, rack + 3, row, rack, rack + 3, row);
        fr_append(text, "", "Partition=%s-[0-1]\nPartition=MESH-%s-%d Network=mesh\n", rest, rest,
                  rack / 4);
    }
    fr_append(text, "", "Partition=R%d0-R%d7-8192 Midplanes=R%d[0-7]-M[0-1]\n\n", row, row, row);
}

char *fr_batch_cluster_built_in(const char *name)
{
    static const int rows[][2] = {{0, 1}, {2, 3}, {3, 4}, {2, 4}, {0, 3}, {1, 4}, {0, 4}};
    if (strcasecmp(name, "intrepid") != 0)
        return NULL;
    char *text =
        fr_copy_text("# Intrepid. Partitions that share a midplane or a cable cannot run at "
                     "once.\nMidplaneNodes=512\n\n");
    for (int row = 0; row < ROWS; row++)
        put_row(&text, row);
    for (size_t i = 0; i < FR_COUNT(rows); i++)
        fr_append(&text, "", "Partition=R%d0-R%d7-%d Midplanes=R[%d-%d][0-7]-M[0-1]\n", rows[i][0],
                  rows[i][1], 8192 * (rows[i][1] - rows[i][0] + 1), rows[i][0], rows[i][1]);
    return text;
}

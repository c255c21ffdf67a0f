/* A machine: its hosts, links, kernels, file systems and noise. docs/machines.md gives the file. */
#ifndef FR_MACHINE_MACHINE_H
#define FR_MACHINE_MACHINE_H

#include "base/containers/index.h"
#include "base/noise.h"
#include "machine/topology.h"
#include "machine/wire.h"

enum { FR_MACHINE_VERSION = 1, FR_MAX_MACHINE_BYTES = 4000000 };

typedef enum { FR_WITHIN_HOST, FR_BETWEEN_HOSTS, FR_BETWEEN_SITES, FR_REACHES } fr_reach;

typedef enum {
    FR_KERNEL_STREAM,
    FR_KERNEL_DENSE,
    FR_KERNEL_STENCIL,
    FR_KERNEL_SPARSE,
    FR_KERNEL_CG,
    FR_KERNELS
} fr_kernel;

/* The last four go by size; that of a sync is what was written since the one before. */
typedef enum {
    FR_STORAGE_CREATE,
    FR_STORAGE_OPEN,
    FR_STORAGE_CLOSE,
    FR_STORAGE_STAT,
    FR_STORAGE_REMOVE,
    FR_STORAGE_WRITE,
    FR_STORAGE_SYNC,
    FR_STORAGE_READ,
    FR_STORAGE_REREAD, /* of what this host has read or written before */
    FR_STORAGE_OPS
} fr_storage_op;

/* Each as the file names it. */
extern const char *const fr_reach_names[FR_REACHES];
extern const char *const fr_wire_curve_names[FR_WIRE_CURVES];
extern const char *const fr_kernel_names[FR_KERNELS];
extern const char *const fr_storage_names[FR_STORAGE_OPS];

/* So many hosts that are alike. */
typedef struct {
    char *name;
    uint32_t count, cores, site;
    double speed;
} fr_host_group;

typedef struct {
    uint32_t sites[2];
    fr_wire wire;
} fr_site_link;

typedef struct {
    char *directory, *mount, *type; /* the paths are not printable */
    uint32_t ranks; /* that worked together */
    fr_curve *alone[FR_STORAGE_OPS], *together[FR_STORAGE_OPS]; /* each may be NULL */
} fr_file_system;

/* Its texts are printable, and never NULL. */
typedef struct {
    char *origin; /* the path or the preset */
    char *name, *processor;
    uint32_t ranks_per_node; /* 0 leaves it to the job */
    FR_VEC(fr_host_group) hosts;
    fr_index sites; /* their names */
    fr_wire wires[FR_REACHES];
    FR_VEC(fr_site_link) site_links;
    fr_topology topology;
    FR_VEC(fr_topology) partitions; /* the shapes that a job can be given */
    double hop_ns;
    fr_curve *kernels[FR_KERNELS]; /* by one rank's elements; each may be NULL */
    double largest_kernel_sizes[FR_KERNELS]; /* that were measured; 0 if unknown */
    fr_curve *parallel_cg; /* the step with its communication, on so many ranks */
    uint32_t parallel_cg_ranks;
    FR_VEC(fr_file_system) file_systems;
    fr_noise noise;
    bool has_noise;
} fr_machine;

/* Takes the name of a preset, or a path. Returns NULL and fills err. */
fr_machine *fr_machine_open(const char *name, fr_error *err);
/* `origin` is for messages. */
fr_machine *fr_machine_parse(const char *text, const char *origin, fr_error *err);
/* One of which nothing is known. */
fr_machine *fr_machine_new(const char *origin);
void fr_machine_free(fr_machine *machine);
/* A warning if the noise shows that it was probed beside other work, or NULL. The caller frees it.
 */
char *fr_machine_doubt(const fr_machine *machine);

/* The probed file system that an absolute path lies on, or NULL. `mount` may be "". */
const fr_file_system *fr_machine_file_system(const fr_machine *machine, const char *path,
                                             const char *mount);
/* One operation, while so many ranks use the file system; NaN if it is not described. */
double fr_storage_ns(const fr_file_system *system, fr_storage_op op, double bytes, double ranks);
/* Whether `path` is `directory`, or lies in it. */
bool fr_is_under(const char *path, const char *directory);

#endif

#include "trace/read/classes.h"

#include <string.h>
#include <strings.h>

static bool starts_with_one_of(const char *name, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncasecmp(name, words, length) == 0)
            return true;
    }
    return false;
}

/* `name` follows "MPI_". The first row that fits counts. */
static unsigned class_in_mpi(const char *name)
{
    static const struct {
        const char *beginnings;
        fr_class class;
    } rows[] = {
        {"initialized finalized test_cancelled get_count get_elem get_addr get_proc get_ver "
         "get_lib "
         "reduce_local",
         FR_CLASS_LOCAL},
        {"init", FR_CLASS_INIT},
        {"finalize", FR_CLASS_FINALIZE},
        {"test iprobe improbe request_get_status parrived", FR_CLASS_POLL},
        {"file_", FR_CLASS_FILE},
        {"win_ put get accumulate rput rget raccumulate fetch_and compare_and", FR_CLASS_ONE_SIDED},
        {"send ssend bsend rsend isend issend ibsend irsend recv irecv mrecv imrecv probe mprobe "
         "wait start cancel request_free",
         FR_CLASS_POINT_TO_POINT},
        {"barrier bcast gather scatter all reduce scan exscan neighbor ibarrier ibcast igather "
         "iscatter iall ireduce iscan iexscan ineighbor comm_dup comm_idup comm_split comm_free "
         "cart_create cart_sub graph_create dist_graph_create intercomm_",
         FR_CLASS_COLLECTIVE}};
    for (size_t i = 0; i < FR_COUNT(rows); i++)
        if (starts_with_one_of(name, rows[i].beginnings))
            return rows[i].class;
    return FR_CLASS_LOCAL;
}

unsigned fr_class_of_name(const char *name)
{
    if (strncmp(name, "MPI_", 4) == 0)
        return class_in_mpi(name + 4);
    /* A program's own function may be called mpi_setup. */
    if (strncmp(name, "mpi_", 4) == 0 && name[strlen(name) - 1] == '_' &&
        class_in_mpi(name + 4) != FR_CLASS_LOCAL)
        return class_in_mpi(name + 4);
    if (starts_with_one_of(name, "omp_set_lock omp_set_nest_lock omp_unset_ pthread_mutex_ "
                                 "pthread_rwlock_ pthread_spin_ mtx_lock mtx_timedlock mtx_unlock"))
        return FR_CLASS_LOCK;
    if (starts_with_one_of(name, "pthread_barrier_wait"))
        return FR_CLASS_TEAM;
    return starts_with_one_of(
               name, "pthread_create pthread_join pthread_cond_ sem_wait sem_post sem_timedwait "
                     "sem_clockwait "
                     "thrd_create thrd_join cnd_wait cnd_timedwait cnd_signal cnd_broadcast")
               ? FR_CLASS_THREAD
               : FR_NO_CALL;
}

bool fr_is_file_function(const char *name)
{
    static const char names[] =
        " open openat creat close read write pread pwrite readv writev preadv pwritev lseek fsync "
        "fdatasync sync dup dup2 unlink remove fopen fdopen freopen fclose fread fwrite fseek "
        "fseeko fflush fprintf fscanf fputs fgets fputc fgetc ";
    size_t length = strlen(name);
    length -= length > 2 && strcmp(name + length - 2, "64") == 0 ? 2 : 0;
    for (const char *at = names; length && (at = strchr(at, ' ')) && at[1]; at++)
        if (strncmp(at + 1, name, length) == 0 && at[length + 1] == ' ' && !strchr(name, ' '))
            return true;
    return false;
}

/* Reaches libraries through the loader. They are ./first.so and ./second.so, or $LIBRARY. */
#include <dlfcn.h>

#include <pthread.h>
#include <sys/wait.h>

#include "scene.h"

static void *call(void *library, long ms)
{
    CHECK(library);
    void (*work)(long);
    CHECK((*(void **)&work = dlsym(library, "work")));
    work(ms);
    return library;
}

static void plain(long ms)
{
    call(dlopen(getenv("LIBRARY"), RTLD_NOW), ms);
}

static void deep(long is_lazy)
{
    call(dlopen("./first.so", (is_lazy ? RTLD_LAZY : RTLD_NOW) | RTLD_DEEPBIND), 0);
}

static void apart(long ms)
{
    call(dlmopen(LM_ID_NEWLM, "./first.so", RTLD_NOW), ms);
}

static void reload(long ms)
{
    dlclose(call(dlopen("./first.so", RTLD_NOW), ms));
    dlclose(call(dlopen("./second.so", RTLD_NOW), 2 * ms));
}

static void probe(long unused)
{
    (void)unused;
    static const char *const names[] = {"MPI_Init",      "PMPI_Init", "MPI_Comm_rank",
                                        "GOMP_parallel", "clFinish",  "cuptiSubscribe"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        CHECK(!dlsym(RTLD_DEFAULT, names[i]) && dlerror());
        CHECK(!dlsym(RTLD_NEXT, names[i]) && !dlsym(dlopen(NULL, RTLD_NOW), names[i]));
    }
    dlerror();
    CHECK(dlsym(RTLD_DEFAULT, "write") && !dlerror());
}

/* As Julia and ctypes do. The handles are MPICH's. */
static void by_handle(long unused)
{
    (void)unused;
    enum { WORLD = 0x44000000, INT = 0x4c000405 };
    void *mpi = dlopen(getenv("LIBRARY"), RTLD_NOW);
    int (*init)(void *, void *), (*finalize)(void), (*rank_of)(int, int *), rank, word = 0;
    int (*swap)(void *, int, int, int, int, int, int, int, void *);
    *(void **)&init = dlsym(mpi, "MPI_Init");
    *(void **)&finalize = dlsym(mpi, "MPI_Finalize");
    *(void **)&rank_of = dlsym(mpi, "MPI_Comm_rank");
    *(void **)&swap = dlsym(mpi, "MPI_Sendrecv_replace");
    CHECK(init(NULL, NULL) == 0 && rank_of(WORLD, &rank) == 0);
    for (int i = 0; i < 10; i++)
        swap(&word, 1, INT, 1 - rank, 0, 1 - rank, 0, WORLD, (void *)1);
    finalize();
}

static void write_by_handle(long unused)
{
    (void)unused;
    ssize_t (*put)(int, const void *, size_t);
    *(void **)&put = dlsym(dlopen("libc.so.6", RTLD_NOW), "write");
    CHECK(put(open("handle.dat", O_WRONLY | O_CREAT, 0600), "abc", 3) == 3);
}

static void *look_up_for_ever(void *library)
{
    while (dlsym(library, "cos"))
        continue;
    return NULL;
}

static void forks(long count)
{
    pthread_t thread;
    void *library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(dlsym(library, "cos") && pthread_create(&thread, NULL, look_up_for_ever, library) == 0);
    for (int status; count--;) {
        if (!fork())
            _exit(!dlsym(library, "sin"));
        CHECK(wait(&status) > 0 && !status);
    }
}

int main(int argc, char **argv)
{
    return play(argc, argv,
                (scene[]){{"plain", plain},
                          {"deep", deep},
                          {"apart", apart},
                          {"reload", reload},
                          {"probe", probe},
                          {"write", write_by_handle},
                          {"forks", forks},
                          {"by-handle", by_handle},
                          {0}});
}

/* The functions of the C library that the preloaded libraries call.
 *
 * The linker would tie them to versions that the glibc of a container may lack, and the loader
 * would bind them to a sanitizer or to the program's own getenv. So each is found in the C library
 * itself, at its first call. A test checks that the libraries leave no function to the loader. */
#include "record/preload/loader/entry.h"

/* clang-format off */
FR_IMPORT(__errno_location) FR_IMPORT(__register_atfork) FR_IMPORT(syscall) FR_IMPORT(clone)
FR_IMPORT(getauxval) FR_IMPORT(on_exit) FR_IMPORT(clock_gettime) FR_IMPORT(sched_getcpu)
FR_IMPORT(sysconf) FR_IMPORT(gethostname) FR_IMPORT(snprintf)

FR_IMPORT(memchr) FR_IMPORT(memcmp) FR_IMPORT(bcmp) FR_IMPORT(memcpy) FR_IMPORT(memmove)
FR_IMPORT(mempcpy) FR_IMPORT(memset) FR_IMPORT(stpcpy) FR_IMPORT(strcpy) FR_IMPORT(strchr)
FR_IMPORT(strcmp) FR_IMPORT(strcspn) FR_IMPORT(strlen) FR_IMPORT(strncmp) FR_IMPORT(strnlen)
FR_IMPORT(strpbrk) FR_IMPORT(strrchr) FR_IMPORT(strspn) FR_IMPORT(strstr) FR_IMPORT(strncasecmp)
FR_IMPORT(strcasestr)

FR_IMPORT(dl_iterate_phdr) FR_IMPORT(dladdr) FR_IMPORT(dlopen) FR_IMPORT(dlerror)

FR_IMPORT(pthread_self) FR_IMPORT(pthread_key_create) FR_IMPORT(pthread_setspecific)
FR_IMPORT(pthread_attr_init) FR_IMPORT(pthread_attr_getstacksize) FR_IMPORT(pthread_mutex_trylock)
FR_IMPORT(pthread_rwlock_tryrdlock) FR_IMPORT(pthread_rwlock_trywrlock)
FR_IMPORT(pthread_spin_trylock) FR_IMPORT(mtx_trylock)

FR_IMPORT(ftello) FR_IMPORT(dirfd) FR_IMPORT(aio_error) FR_IMPORT(_IO_list_lock)
FR_IMPORT(_IO_list_unlock)
    /* clang-format on */

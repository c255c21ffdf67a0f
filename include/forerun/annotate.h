/* Named regions and parameters for Forerun, from C and C++.
 *
 * This header is all that a program needs: there is no library to link. Unless the program runs
 * under `forerun record`, each call is one test of a null pointer.
 *
 *     forerun_parameter("n", n);
 *     forerun_begin("solve");
 *     ...
 *     forerun_end("solve");
 *
 * All functions are thread-safe, keep errno, and copy the first 255 bytes of their texts. */
#ifndef FORERUN_ANNOTATE_H
#define FORERUN_ANNOTATE_H

#ifdef __cplusplus
extern "C" {
#endif

/* The recorder's entry point. Call the functions below instead. */
enum { FORERUN_HOOK_BEGIN, FORERUN_HOOK_END, FORERUN_HOOK_NUMBER, FORERUN_HOOK_TEXT };
typedef void forerun_hook_function(int what, const char *name, const void *value);
extern forerun_hook_function forerun_hook __attribute__((weak, visibility("default")));

static __inline__ void forerun_call_hook(int what, const char *name, const void *value)
{
    forerun_hook_function *hook;
#if defined(__x86_64__) && !defined(__PIC__)
    /* Position-dependent code would fix the address at zero when it is linked. */
    __asm__(".weak forerun_hook\n\tmovq forerun_hook@GOTPCREL(%%rip), %0" : "=r"(hook));
#else
    hook = forerun_hook;
#endif
    if (hook)
        hook(what, name, value);
}

/* Enters a region on this thread. Regions nest, up to 256 deep. */
static __inline__ void forerun_begin(const char *name)
{
    forerun_call_hook(FORERUN_HOOK_BEGIN, name, name);
}

/* Leaves the innermost region of that name, and any that are still open inside it. */
static __inline__ void forerun_end(const char *name)
{
    forerun_call_hook(FORERUN_HOOK_END, name, name);
}

/* Stores a parameter of the run, as `record --param` does. The last value counts. */
static __inline__ void forerun_parameter(const char *name, double value)
{
    forerun_call_hook(FORERUN_HOOK_NUMBER, name, &value);
}

static __inline__ void forerun_parameter_text(const char *name, const char *value)
{
    forerun_call_hook(FORERUN_HOOK_TEXT, name, value);
}

#ifdef __cplusplus
}

/* A region that lasts to the end of the block. `name` must live as long. */
class forerun_region
{
  public:
    explicit forerun_region(const char *name) : name_(name)
    {
        forerun_begin(name_);
    }
    ~forerun_region()
    {
        forerun_end(name_);
    }

  private:
    forerun_region(const forerun_region &);
    forerun_region &operator=(const forerun_region &);
    const char *name_;
};
#endif

#endif

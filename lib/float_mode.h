/* The caller's floating-point mode (rounding, traps, flushing of subnormals) reaches no call, as it reaches no GPU.
 *
 *     const cp_float_mode callers = cp_float_mode_enter();
 *     ...
 *     cp_float_mode_leave(callers);
 *
 * A compiler may move arithmetic across either, but no access to memory. So load the operands after entering, and store
 * the results before leaving. */
#ifndef CP_FLOAT_MODE_H
#define CP_FLOAT_MODE_H

#ifdef __x86_64__
/* The library uses no x87 instruction, and saving that unit's state too would double the time of a short call. */
typedef unsigned cp_float_mode;

/* Restores the caller's mode, and its exception flags. */
static inline void cp_float_mode_leave(cp_float_mode callers)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(callers) : "memory");
}

/* Sets the default mode, and returns the caller's. */
static inline cp_float_mode cp_float_mode_enter(void)
{
    enum { DEFAULT_MODE = 0x1f80, EXCEPTION_FLAGS = 0x3f };
    cp_float_mode callers = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(callers) : : "memory");
    if ((callers & ~(unsigned)EXCEPTION_FLAGS) != DEFAULT_MODE)
        cp_float_mode_leave(DEFAULT_MODE);
    return callers;
}
#else
#include <fenv.h>

typedef fenv_t cp_float_mode;

static inline void cp_float_mode_leave(cp_float_mode callers)
{
    fesetenv(&callers);
}

static inline cp_float_mode cp_float_mode_enter(void)
{
    cp_float_mode callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}
#endif

#endif

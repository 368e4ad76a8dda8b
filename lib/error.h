/* This thread's last failure. */
#ifndef CP_ERROR_H
#define CP_ERROR_H

#include "common/segments.h"

enum { CP_MESSAGE_BYTES = 512 };

/* Returns from the caller unless `call` succeeds. */
#define CP_TRY(call)                                \
    do {                                            \
        const cudaprims_status tried_status = call; \
        if (tried_status != CUDAPRIMS_OK)           \
            return tried_status;                    \
    } while (0)

/* Records the message, and returns `status`. */
[[gnu::format(printf, 2, 3), gnu::cold]] cudaprims_status cp_fail(cudaprims_status status, const char *format, ...);

/* For a failure that the caller is not told of: cudaprims_set_last_error() puts the copy back. */
void cp_save_error(char copy[CP_MESSAGE_BYTES]);

/* cp_fail() for a fault in the data; CUDAPRIMS_OK for CP_FAULT_NONE. */
cudaprims_status cp_fail_fault(enum cp_fault fault);

#endif

/* One rank's piece of a scan, and the work on it that the core library has no call for. */
#ifndef CP_MPI_PIECE_H
#define CP_MPI_PIECE_H

#include "common/scaled.h"
#include "mpi/group.h"

struct cp_piece {
    cudaprims_handle *handle;
    cudaprims_op op;
    const void *in;
    void *out;
    cudaprims_type in_type, out_type;
    size_t count;
    bool exclusive;

    /* Host memory for `staging_items` items of any type, twice over. */
    uint64_t *staging;
    size_t staging_items;
};

/* The bits in out_type of a running result. */
static inline uint64_t cp_piece_round(const struct cp_piece *piece, struct cp_scaled value)
{
    return cp_wide_to_bits(piece->out_type, cp_scaled_round(value));
}

/* serial.c: float sums and products on the host, one item after another, with an exponent that cannot overflow. */
cudaprims_status cp_serial_reduce(const struct cp_piece *piece, struct cp_scaled *aggregate);
/* The last result is exactly `prefix` combined with the aggregate above. `total_bits` comes in as the first exclusive
 * result, and goes out as the last inclusive one. */
cudaprims_status cp_serial_scan(const struct cp_piece *piece, struct cp_scaled prefix, uint64_t *total_bits);

/* seam.c: makes a float sum end with the very bits that the next rank starts from. */
struct cp_seam {
    uint64_t start_bits, next_start_bits;
    size_t step; /* an item whose sign is that of next_start - start, if the two differ */
};
/* Sets `step`. This reads the input, so it comes before a scan, which may be in place. */
cudaprims_status cp_seam_find_step(const struct cp_piece *piece, struct cp_seam *seam);
/* `total_bits` are those of the scan's last inclusive result. */
cudaprims_status cp_seam_close(const struct cp_piece *piece, const struct cp_seam *seam, uint64_t total_bits);

#endif

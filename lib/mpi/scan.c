/* A scan across ranks, by reduce-then-scan: each rank reduces its piece to an aggregate, combines the aggregates of the
 * lower ranks into its prefix, and scans from there. */
#include "common/arithmetic.h"
#include "common/item.h"
#include "common/overlap.h"
#include "float_mode.h"
#include "mpi/piece.h"
#include <stdlib.h>

enum { STAGING_ITEMS = 1 << 16 };

/* The combination of some items, before it is rounded to out_type. */
struct aggregate {
    struct cp_scaled value;
    uint64_t has_items; /* an init counts as one */
};
enum { AGGREGATE_WORDS = sizeof(struct aggregate) / sizeof(uint64_t) };

struct scan {
    struct cp_group group;
    struct cp_piece piece;
    cudaprims_options options;
    uint64_t init_bits;
    struct aggregate *aggregates; /* one for each rank */
    bool is_serial;               /* see serial.c */
};

static unsigned size_of(cudaprims_type type)
{
    return cp_type_of(type).size;
}

/* No rank starts from the last piece, so that one is not reduced. */
static bool feeds_next_rank(const struct scan *scan)
{
    return scan->piece.count && scan->group.rank < scan->group.size - 1;
}

static bool adds_floats(const struct cp_piece *piece)
{
    return cp_op_adds_floats(piece->op, cp_type_of(piece->out_type).kind);
}

static bool rounds(const struct cp_piece *piece)
{
    return adds_floats(piece) || (piece->op == CUDAPRIMS_PRODUCT && cp_type_of(piece->out_type).kind == CP_FLOAT);
}

static cudaprims_status check_total(const struct scan *scan)
{
    const struct cp_piece *piece = &scan->piece;
    const void *total = scan->options.total;
    const size_t size = size_of(piece->out_type);
    CP_TRY(cp_mpi_check_result("total", total, size));
    if (cp_overlap(total, size, piece->in, piece->count * size_of(piece->in_type)) ||
        cp_overlap(total, size, piece->out, piece->count * size))
        return cp_mpi_refuse("total overlaps in or out");
    return CUDAPRIMS_OK;
}

static cudaprims_status allocate(struct scan *scan)
{
    struct cp_piece *piece = &scan->piece;
    scan->aggregates = calloc((size_t)scan->group.size, sizeof *scan->aggregates);
    piece->staging_items = rounds(piece) ? cp_min(piece->count, STAGING_ITEMS) : 0;
    if (piece->staging_items)
        piece->staging = malloc(2 * piece->staging_items * sizeof *piece->staging);
    if (!scan->aggregates || (piece->staging_items && !piece->staging))
        return cp_mpi_fail(CUDAPRIMS_ERROR_MEMORY, "no host memory for a scan across %d ranks", scan->group.size);
    return CUDAPRIMS_OK;
}

/* Whether rounding to these bits may have lost a result's range: they are infinite, or subnormal or zero where the
 * operation multiplies. A sum of items that is subnormal is exact. */
static bool may_be_out_of_range(const struct cp_piece *piece, uint64_t bits)
{
    const uint64_t magnitude = bits & ~cp_float_sign(piece->out_type);
    const bool multiplies = piece->op == CUDAPRIMS_PRODUCT || piece->op == CUDAPRIMS_SUM_SQUARE;
    return magnitude == cp_type_of(piece->out_type).infinity ||
           (multiplies && !(magnitude >> cp_float_fraction_bits(piece->out_type)));
}

static cudaprims_status reduce_piece(struct scan *scan, struct aggregate *aggregate)
{
    const struct cp_piece *piece = &scan->piece;
    aggregate->has_items = true;
    if (!scan->is_serial) {
        union cp_item result = {};
        CP_TRY(cudaprims_reduce(piece->handle, piece->op, piece->in, piece->in_type, &result, piece->out_type,
                                piece->count, nullptr));
        const uint64_t bits = cp_bits_load(&result, size_of(piece->out_type), 0);
        aggregate->value = cp_scaled_of(cp_wide_from_bits(piece->out_type, bits));
        scan->is_serial = rounds(piece) && may_be_out_of_range(piece, bits);
    }
    return scan->is_serial ? cp_serial_reduce(piece, &aggregate->value) : CUDAPRIMS_OK;
}

/* Everything that can be refused. Writes none of the caller's arrays. */
static cudaprims_status prepare(struct scan *scan)
{
    const struct cp_piece *piece = &scan->piece;
    cudaprims_handle *handle = piece->handle;
    const cudaprims_options rehearsal = cp_mpi_rehearsal(scan->options);
    CP_TRY(cp_mpi_check_whole(&scan->options));
    CP_TRY(cudaprims_scan(handle, piece->op, piece->in, piece->in_type, piece->out, piece->out_type, piece->count,
                          &rehearsal));
    if (scan->options.total)
        CP_TRY(check_total(scan));
    CP_TRY(cudaprims_synchronize(handle)); /* refuses a capture before any work has entered it */
    CP_TRY(cp_mpi_read_init(handle, &scan->options, piece->out_type, &scan->init_bits));
    CP_TRY(cp_mpi_reserve(handle, CUDAPRIMS_CALL_SCAN, piece->in_type, size_of(piece->out_type), piece->count,
                          &scan->options));
    CP_TRY(allocate(scan));
    scan->is_serial = rounds(piece) && size_of(piece->out_type) == 2 && scan->group.size > 1;
    return feeds_next_rank(scan) ? reduce_piece(scan, &scan->aggregates[scan->group.rank]) : CUDAPRIMS_OK;
}

static struct aggregate combine(const struct cp_piece *piece, struct aggregate earlier, struct aggregate later)
{
    if (!later.has_items)
        return earlier;
    later.value = cp_scaled_combine(piece->op, cp_type_of(piece->out_type).kind, earlier.value, later.value);
    return later;
}

/* Strictly from left to right, so that a piece of zeros changes no prefix and a positive one lowers none. MPI_Exscan
 * may group the terms in another way for each rank. */
static struct aggregate prefix_of_rank(const struct scan *scan)
{
    const struct cp_piece *piece = &scan->piece;
    const cp_wide start = scan->options.init ? cp_wide_from_bits(piece->out_type, scan->init_bits)
                                             : cp_wide_neutral(piece->op, piece->out_type);
    struct aggregate prefix = {cp_scaled_of(start), scan->options.init != nullptr};
    for (int rank = 0; rank < scan->group.rank; rank++)
        prefix = combine(piece, prefix, scan->aggregates[rank]);
    return prefix;
}

static bool serves_as_init(const struct cp_piece *piece, struct cp_scaled prefix)
{
    const uint64_t bits = cp_piece_round(piece, prefix);
    const bool is_exact = !prefix.exponent && cp_wide_from_bits(piece->out_type, bits).u64 == prefix.value.u64;
    return !rounds(piece) || is_exact || !may_be_out_of_range(piece, bits);
}

static cudaprims_status scan_from(const struct scan *scan, struct aggregate prefix, uint64_t *total_bits)
{
    const struct cp_piece *piece = &scan->piece;
    *total_bits = cp_piece_round(piece, prefix.has_items ? prefix.value
                                                         : cp_scaled_of(cp_wide_identity(piece->op, piece->out_type)));
    if (scan->is_serial || !serves_as_init(piece, prefix.value))
        return cp_serial_scan(piece, prefix.value, total_bits);

    union cp_item carry = {};
    cp_bits_store(&carry, size_of(piece->out_type), 0, *total_bits);
    const cudaprims_options options = {
        .flags = scan->options.flags, .init = prefix.has_items ? &carry : nullptr, .total = &carry};
    CP_TRY(cudaprims_scan(piece->handle, piece->op, piece->in, piece->in_type, piece->out, piece->out_type,
                          piece->count, &options));
    *total_bits = cp_bits_load(&carry, size_of(piece->out_type), 0);
    return CUDAPRIMS_OK;
}

static cudaprims_status scan_piece(const struct scan *scan, uint64_t *total_bits)
{
    const struct cp_piece *piece = &scan->piece;
    const struct aggregate prefix = prefix_of_rank(scan);
    if (!adds_floats(piece) || !feeds_next_rank(scan))
        return scan_from(scan, prefix, total_bits);
    const struct aggregate next_prefix = combine(piece, prefix, scan->aggregates[scan->group.rank]);
    struct cp_seam seam = {.start_bits = cp_piece_round(piece, prefix.value),
                           .next_start_bits = cp_piece_round(piece, next_prefix.value)};
    CP_TRY(cp_seam_find_step(piece, &seam));
    CP_TRY(scan_from(scan, prefix, total_bits));
    return cp_seam_close(piece, &seam, *total_bits);
}

/* Not inlined, so that its arithmetic stays between the changes of the floating-point mode. */
[[gnu::noinline]] static cudaprims_status run(struct scan *scan)
{
    const struct cp_group *group = &scan->group;
    const struct cp_piece *piece = &scan->piece;
    cudaprims_status status = prepare(scan);
    const struct cp_terms terms = {.call = CUDAPRIMS_CALL_SCAN,
                                   .op = piece->op,
                                   .in_type = piece->in_type,
                                   .out_type = piece->out_type,
                                   .flags = scan->options.flags,
                                   .init = scan->options.init != nullptr,
                                   .init_bits = scan->init_bits};
    CP_TRY(cp_group_agree(group, status, &terms));

    uint64_t total_bits = 0;
    CP_TRY(cp_mpi_check(
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_UINT64_T, scan->aggregates, AGGREGATE_WORDS, MPI_UINT64_T, group->comm)));
    status = scan_piece(scan, &total_bits);
    CP_TRY(cp_mpi_check(MPI_Bcast(&total_bits, 1, MPI_UINT64_T, group->size - 1, group->comm)));
    if (status == CUDAPRIMS_OK && scan->options.total) {
        union cp_item total = {};
        cp_bits_store(&total, size_of(piece->out_type), 0, total_bits);
        status = cudaprims_copy(piece->handle, scan->options.total, &total, size_of(piece->out_type));
    }
    return cp_group_agree(group, status, nullptr);
}

cudaprims_status cudaprims_mpi_scan(cudaprims_handle *handle, cudaprims_op op, const void *in, cudaprims_type in_type,
                                    void *out, cudaprims_type out_type, size_t count, const cudaprims_options *options,
                                    MPI_Comm comm)
{
    struct scan scan = {.piece = {.handle = handle,
                                  .op = op,
                                  .in = in,
                                  .out = out,
                                  .in_type = in_type,
                                  .out_type = out_type,
                                  .count = count},
                        .options = cp_mpi_options(options)};
    scan.piece.exclusive = scan.options.flags & CUDAPRIMS_EXCLUSIVE;
    CP_TRY(cp_group_open(&scan.group, comm));
    const cp_float_mode callers = cp_float_mode_enter();
    const cudaprims_status status = run(&scan);
    cp_float_mode_leave(callers);
    free(scan.aggregates);
    free(scan.piece.staging);
    return status;
}

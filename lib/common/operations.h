/* The seven operations, defined on a wide value: a double for floats, else 64 bits extended by the type's sign. */
#ifndef CP_COMMON_OPERATIONS_H
#define CP_COMMON_OPERATIONS_H

#include "common/floats.h"

typedef cudaprims_number cp_wide;

enum cp_map { CP_MAP_NONE, CP_MAP_ABS, CP_MAP_SQUARE };

CUDAPRIMS_INLINE enum cp_map cp_op_map(int op)
{
    if (op == CUDAPRIMS_SUM_SQUARE)
        return CP_MAP_SQUARE;
    return op == CUDAPRIMS_MAX_ABS || op == CUDAPRIMS_SUM_ABS ? CP_MAP_ABS : CP_MAP_NONE;
}

/* How mapped items combine: SUM, PRODUCT, MIN or MAX. */
CUDAPRIMS_INLINE cudaprims_op cp_op_combine(int op)
{
    if (op == CUDAPRIMS_SUM_ABS || op == CUDAPRIMS_SUM_SQUARE)
        return CUDAPRIMS_SUM;
    return op == CUDAPRIMS_MAX_ABS ? CUDAPRIMS_MAX : (cudaprims_op)op;
}

CUDAPRIMS_INLINE int cp_op_adds_floats(int op, enum cp_kind kind)
{
    return kind == CP_FLOAT && cp_op_combine(op) == CUDAPRIMS_SUM;
}

/* An item's bits, zero-extended. */
CUDAPRIMS_INLINE uint64_t cp_bits_load(const void *array, unsigned size, uint64_t index)
{
    if (size <= 2)
        return size == 1 ? ((const uint8_t *)array)[index] : ((const uint16_t *)array)[index];
    return size == 4 ? ((const uint32_t *)array)[index] : ((const uint64_t *)array)[index];
}

CUDAPRIMS_INLINE void cp_bits_store(void *array, unsigned size, uint64_t index, uint64_t bits)
{
    if (size == 1)
        ((uint8_t *)array)[index] = (uint8_t)bits;
    else if (size == 2)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else if (size == 4)
        ((uint32_t *)array)[index] = (uint32_t)bits;
    else
        ((uint64_t *)array)[index] = bits;
}

/* The true value of an item of `type`, given its zero-extended bits. */
CUDAPRIMS_INLINE cp_wide cp_wide_from_bits(int type, uint64_t bits)
{
    const uint64_t sign = cp_type_of(type).kind == CP_SIGNED ? cp_type_largest(type) + 1 : 0;
    cp_wide value;
    if (type == CUDAPRIMS_F16)
        value.f64 = cp_f16_to_f32((uint16_t)bits);
    else if (type == CUDAPRIMS_BF16)
        value.f64 = cp_bf16_to_f32((uint16_t)bits);
    else if (type == CUDAPRIMS_F32)
        value.f64 = cp_f32_from_bits((uint32_t)bits);
    else
        value.u64 = (bits ^ sign) - sign;
    return value;
}

/* The zero-extended bits of the value in `type`: floats round to nearest, and integers wrap. */
CUDAPRIMS_INLINE uint64_t cp_wide_to_bits(int type, cp_wide value)
{
    if (type == CUDAPRIMS_F16 || type == CUDAPRIMS_BF16)
        return cp_half_from_f64(type, value.f64);
    if (type == CUDAPRIMS_F32)
        return cp_f32_bits((float)value.f64);
    return value.u64 & ~UINT64_C(0) >> ((64 - 8 * cp_type_of(type).size) % 64);
}

/* The result when there is nothing to combine. That of MAX_ABS is 0, which would hide a negative `init`: start from
 * `init` in place of the identity. */
CUDAPRIMS_INLINE cp_wide cp_wide_identity(int op, int out_type)
{
    const enum cp_kind kind = cp_type_of(out_type).kind;
    cp_wide value;
    value.u64 = 0;
    if (op == CUDAPRIMS_PRODUCT)
        value.u64 = kind == CP_FLOAT ? cp_f64_bits(1.0) : 1;
    else if (op == CUDAPRIMS_MIN)
        value.u64 = kind == CP_FLOAT ? CP_F64_INFINITY : cp_type_largest(out_type);
    else if (op == CUDAPRIMS_MAX && kind != CP_UNSIGNED)
        value.u64 = kind == CP_FLOAT ? CP_F64_SIGN | CP_F64_INFINITY : ~cp_type_largest(out_type);
    return value;
}

/* What leaves every mapped item as it is. That is the identity, except in a float sum: +0 would turn -0 into +0. */
CUDAPRIMS_INLINE cp_wide cp_wide_neutral(int op, int out_type)
{
    cp_wide value = cp_wide_identity(op, out_type);
    if (cp_op_adds_floats(op, cp_type_of(out_type).kind))
        value.u64 = CP_F64_SIGN;
    return value;
}

/* `kind` is that of in_type. */
CUDAPRIMS_INLINE cp_wide cp_wide_map(int op, enum cp_kind kind, cp_wide value)
{
    const enum cp_map map = cp_op_map(op);
    if (map == CP_MAP_SQUARE && kind == CP_FLOAT)
        value.f64 *= value.f64;
    else if (map == CP_MAP_SQUARE)
        value.u64 *= value.u64;
    else if (map == CP_MAP_ABS && kind == CP_FLOAT)
        value.u64 &= ~CP_F64_SIGN;
    else if (map == CP_MAP_ABS && kind == CP_SIGNED && value.i64 < 0)
        value.u64 = 0 - value.u64;
    return value;
}

/* Whether `later` displaces `earlier` under MIN, MAX or MAX_ABS. A tie keeps the earlier, and so does its NaN. */
CUDAPRIMS_INLINE int cp_wide_displaces(int op, enum cp_kind kind, cp_wide earlier, cp_wide later)
{
    const cp_wide low = op == CUDAPRIMS_MIN ? later : earlier;
    const cp_wide high = op == CUDAPRIMS_MIN ? earlier : later;
    if (kind == CP_FLOAT)
        return (earlier.u64 & ~CP_F64_SIGN) <= CP_F64_INFINITY && !(low.f64 >= high.f64);
    return kind == CP_SIGNED ? low.i64 < high.i64 : low.u64 < high.u64;
}

/* Combines two mapped values. `kind` is that of out_type. */
CUDAPRIMS_INLINE cp_wide cp_wide_combine(int op, enum cp_kind kind, cp_wide earlier, cp_wide later)
{
    const cudaprims_op combine = cp_op_combine(op);
    if (combine == CUDAPRIMS_MIN || combine == CUDAPRIMS_MAX)
        return cp_wide_displaces(op, kind, earlier, later) ? later : earlier;
    if (kind == CP_FLOAT)
        earlier.f64 = combine == CUDAPRIMS_SUM ? earlier.f64 + later.f64 : earlier.f64 * later.f64;
    else
        earlier.u64 = combine == CUDAPRIMS_SUM ? earlier.u64 + later.u64 : earlier.u64 * later.u64;
    return earlier;
}

#endif

#include "host/vector/lane_order.h"

#define SET_BELOW(flags, lane) __builtin_popcount((flags) % (1 << (lane)))
#define TARGET(flags, lane) \
    ((flags) >> (lane) & 1 ? SET_BELOW(flags, lane) : SET_BELOW(flags, 8) + (lane) - SET_BELOW(flags, lane))
#define LANE(flags, lane) ((uint64_t)(lane) << 8 * TARGET(flags, lane))
#define ORDER(f) LANE(f, 1) | LANE(f, 2) | LANE(f, 3) | LANE(f, 4) | LANE(f, 5) | LANE(f, 6) | LANE(f, 7)
#define ORDERS_4(f) ORDER(f), ORDER((f) + 1), ORDER((f) + 2), ORDER((f) + 3)
#define ORDERS_16(f) ORDERS_4(f), ORDERS_4((f) + 4), ORDERS_4((f) + 8), ORDERS_4((f) + 12)
#define ORDERS_64(f) ORDERS_16(f), ORDERS_16((f) + 16), ORDERS_16((f) + 32), ORDERS_16((f) + 48)

const uint64_t cp_flagged_first[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};

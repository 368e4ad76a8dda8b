/* One row for each task: see tasks.h. */
#include "job.h"

// clang-format off
#define ANY_OP {CUDAPRIMS_SUM, CUDAPRIMS_SUM_SQUARE, "a cudaprims_op"}
// clang-format on

static const struct cp_task_row scan = {
    .name = "a scan",
    .flags = CUDAPRIMS_EXCLUSIVE,
    .options = CP_TAKES_SEGMENTS | CP_TAKES_INIT | CP_TAKES_TOTAL,
    .ops = ANY_OP,
    .in_type = {CP_ANY_TYPE, "in_type"},
    .out_type = {CP_RESULT_TYPE, "out_type"},
    .arrays = {{"in", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ},
               {"out", CP_MEMBER(out), CP_PER_ITEM, CP_OF_OUT_TYPE, CP_WRITTEN, .replaces = CP_MEMBER(in)}},
};

static const struct cp_task_row reduce = {
    .name = "a reduction",
    .flags = CUDAPRIMS_EXACT,
    .options = CP_TAKES_SEGMENTS | CP_TAKES_INIT,
    .ops = ANY_OP,
    .in_type = {CP_ANY_TYPE, "in_type"},
    .out_type = {CP_RESULT_TYPE, "out_type"},
    .arrays = {{"in", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ},
               {"out", CP_MEMBER(out), CP_PER_SEGMENT, CP_OF_OUT_TYPE, CP_WRITTEN, .replaces = CP_MEMBER(in)}},
};

static const struct cp_task_row argreduce = {
    .name = "argreduce",
    .flags = CUDAPRIMS_GLOBAL_INDICES,
    .options = CP_TAKES_SEGMENTS,
    .ops = {CUDAPRIMS_MIN, CUDAPRIMS_MAX_ABS, "CUDAPRIMS_MIN, CUDAPRIMS_MAX or CUDAPRIMS_MAX_ABS"},
    .in_type = {CP_ANY_TYPE, "in_type"},
    .out_type = {CP_INDEX_TYPE, "index_type"},
    .indices = CP_INDICES_OR_NONE,
    .arrays = {{"in", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ},
               {"indices", CP_MEMBER(out), CP_PER_SEGMENT, CP_OF_OUT_TYPE, CP_WRITTEN, .replaces = CP_MEMBER(in)}},
};

static const struct cp_task_row summarize = {
    .name = "a summary",
    .in_type = {CP_ANY_TYPE, "in_type"},
    .arrays = {{"in", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ},
               {"summary", CP_MEMBER(out), CP_ONE, CP_OF_SUMMARIES, .access = CP_WRITTEN}},
};

static const struct cp_task_row sort = {
    .name = "a sort of keys",
    .flags = CUDAPRIMS_DESCENDING,
    .options = CP_TAKES_SEGMENTS | CP_TAKES_KEY_ORDER,
    .in_type = {CP_ANY_TYPE, "key_type"},
    .out_type = {CP_SAME_TYPE, "key_type"},
    .arrays = {{"keys_in", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ},
               {"keys_out", CP_MEMBER(out), CP_PER_ITEM, CP_OF_OUT_TYPE, CP_WRITTEN, .replaces = CP_MEMBER(in)}},
};

static const struct cp_task_row sort_pairs = {
    .name = "a sort of pairs",
    .flags = CUDAPRIMS_DESCENDING,
    .options = CP_TAKES_SEGMENTS | CP_TAKES_KEY_ORDER,
    .in_type = {CP_ANY_TYPE, "key_type"},
    .out_type = {CP_SAME_TYPE, "key_type"},
    .value_size_name = "value_size",
    .arrays = {{"keys_in", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ},
               {"keys_out", CP_MEMBER(out), CP_PER_ITEM, CP_OF_OUT_TYPE, CP_WRITTEN, .replaces = CP_MEMBER(in)},
               {"values_in", CP_MEMBER(values_in), CP_PER_ITEM, CP_OF_VALUES, .access = CP_READ},
               {"values_out", CP_MEMBER(values_out), CP_PER_ITEM, CP_OF_VALUES, CP_WRITTEN,
                .replaces = CP_MEMBER(values_in)}},
};

static const struct cp_task_row argsort = {
    .name = "argsort",
    .flags = CUDAPRIMS_DESCENDING | CUDAPRIMS_GLOBAL_INDICES,
    .options = CP_TAKES_SEGMENTS | CP_TAKES_KEY_ORDER,
    .in_type = {CP_ANY_TYPE, "key_type"},
    .out_type = {CP_INDEX_TYPE, "index_type"},
    .indices = CP_EVERY_INDEX,
    .arrays = {{"keys", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ},
               {"indices", CP_MEMBER(out), CP_PER_ITEM, CP_OF_OUT_TYPE, CP_WRITTEN, .replaces = CP_MEMBER(in)}},
};

/* An accumulator's options and types are checked once, against this row, when it is created. */
static const struct cp_task_row accumulate = {
    .name = "an accumulator",
    .flags = CUDAPRIMS_EXACT,
    .ops = ANY_OP,
    .in_type = {CP_ANY_TYPE, "in_type"},
    .out_type = {CP_RESULT_TYPE, "out_type"},
    .arrays = {{"in", CP_MEMBER(in), CP_PER_ITEM, CP_OF_IN_TYPE, .access = CP_READ}},
};

static const struct cp_task_row fetch = {
    .name = "an accumulator",
    .arrays = {{"result", CP_MEMBER(out), CP_ONE, CP_OF_OUT_TYPE, .access = CP_WRITTEN}},
};

static const struct cp_task_row reset = {.name = "an accumulator"};

const struct cp_task_row *cp_task_row(enum cp_task task)
{
    switch (task) {
    case CP_SCAN:
        return &scan;
    case CP_REDUCE:
        return &reduce;
    case CP_ARGREDUCE:
        return &argreduce;
    case CP_SUMMARIZE:
        return &summarize;
    case CP_SORT:
        return &sort;
    case CP_SORT_PAIRS:
        return &sort_pairs;
    case CP_ARGSORT:
        return &argsort;
    case CP_ACCUMULATE:
        return &accumulate;
    case CP_FETCH:
        return &fetch;
    case CP_RESET:
        return &reset;
    }
    return nullptr;
}

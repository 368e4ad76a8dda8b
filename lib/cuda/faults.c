/* Faults that kernels note in the data. Each call's is returned once. */
#include "common/fault_slot.h"
#include "cuda/handle.h"

uint32_t *cp_fault_slot(struct cp_cuda *cuda)
{
    /* A graph's calls have no tag, since every replay counts. */
    CUdeviceptr tag = 0;
    if (!cuda->capturing) {
        do
            tag = ++cuda->last_tag;
        while (!tag || tag == cuda->returned_tag);
    }
    return cp_pointer(cp_address((const void *)&cuda->mailbox->fault) | tag << CP_TAG_ADDRESS_SHIFT);
}

cudaprims_status cp_fault_take(struct cp_cuda *cuda)
{
    if (!atomic_load_explicit(&cuda->mailbox->fault, memory_order_relaxed))
        return CUDAPRIMS_OK;
    const uint32_t word = atomic_exchange(&cuda->mailbox->fault, 0);
    const uint16_t tag = word >> CP_TAG_WORD_SHIFT;
    if (tag && tag == cuda->returned_tag)
        return CUDAPRIMS_OK;
    cuda->returned_tag = tag;
    return cp_fail_fault((enum cp_fault)(uint16_t)word);
}

cudaprims_status cp_cuda_take_fault(cudaprims_handle *handle)
{
    CP_TRY(cp_context_check(cp_cuda_of(handle)));
    return cp_fault_take(cp_cuda_of(handle));
}

/* A program runs an OpenMP region and forks, and only the child loads the library, as a Python worker may. No fork
 * handler of the library has run by then, and the OpenMP runtime counts on threads that are gone. */
#include <cudaprims.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef LIBRARY
#define LIBRARY "libcudaprims.so.0"
#endif
#define FUNCTION(library, name) ((typeof(name) *)dlsym(library, #name))

enum { COUNT = 32768 };

static bool loads_and_sorts(void)
{
    static uint32_t keys[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = i * 12345 % COUNT;
    void *library = dlopen(LIBRARY, RTLD_NOW);
    cudaprims_handle *handle = nullptr;
    bool is_right =
        library && FUNCTION(library, cudaprims_create)(&handle, CUDAPRIMS_HOST) == CUDAPRIMS_OK &&
        FUNCTION(library, cudaprims_sort)(handle, keys, keys, CUDAPRIMS_U32, COUNT, nullptr) == CUDAPRIMS_OK;
    for (uint32_t i = 0; i < COUNT; i++)
        is_right &= keys[i] == i;
    return is_right;
}

int main(void)
{
    int threads = 0;
#ifdef _OPENMP
#pragma omp parallel num_threads(4) reduction(+ : threads)
#endif
    threads++;
    if (threads == 1) {
        puts("1..0 # SKIP OpenMP gives no threads");
        return 0;
    }
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!loads_and_sorts());
    }
    int status = -1;
    const bool passed = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    printf("%sok 1 - a_child_loads_the_library_and_sorts\n1..1\n", passed ? "" : "not ");
    return !passed;
}

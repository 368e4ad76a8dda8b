/* The other tests have run every kernel on the emulator. $emulator_records names the files that it wrote. */
#include "kernels/list.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL(name, ...) "cp_" #name,
#define MODULE_SYMBOLS(directory, module) CP_KERNELS_##module(SYMBOL)
static const char *const symbols[] = {CP_MODULES(MODULE_SYMBOLS) nullptr};
static bool reached[CP_KERNEL_COUNT];

static void read_record(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    for (char symbol[256]; fscanf(file, "%255s", symbol) == 1;)
        for (size_t i = 0; symbols[i]; i++)
            reached[i] |= strcmp(symbols[i], symbol) == 0;
    fclose(file);
}

int main(void)
{
    const char *records = getenv("emulator_records");
    if (!records) {
        puts("1..0 # SKIP only make check says where the records are");
        return 0;
    }
    char path[256];
    for (int length = 0; sscanf(records, "%255s%n", path, &length) == 1; records += length)
        read_record(path);

    unsigned missed = 0;
    for (size_t i = 0; symbols[i]; i++) {
        if (!reached[i])
            printf("# no test ran %s\n", symbols[i]);
        missed += !reached[i];
    }
    printf("%sok 1 - the tests ran all %d kernels\n1..1\n", missed ? "not " : "", CP_KERNEL_COUNT);
    return missed != 0;
}

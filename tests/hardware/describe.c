/* Prints what the harness makes of a machine whose /proc is in the working directory. */
#include "platform.h"

static FILE *open_here(const char *path, const char *mode)
{
    return fopen(path + 1, mode);
}

#define fopen open_here
#define lit_read_file(path, text, size) lit_read_file(&(path)[1], text, size)
#include "describe.h"

int main(void)
{
    char cpu[LIT_TEXT];
    lit_cpu_name(cpu);
    printf("%s; system: %s; in all: %s\n", cpu, lit_system_emulator() ? lit_system_emulator() : "real",
           lit_emulator() ? lit_emulator() : "real");
    return 0;
}

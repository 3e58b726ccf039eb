/* What the clients use of server.c. */
#ifndef LITMUS_SERVER_H
#define LITMUS_SERVER_H

#include "postgres.h"

#include <assert.h>

#include "miscadmin.h"
#include "storage/proc.h"

#ifndef WORKERS
#define WORKERS 2
#endif

/* Zeroed memory that the workers will share. */
extern void *shared_memory(size_t size);

/* Runs `work` in so many processes, each with its PGPROC, and waits for them all. */
extern void run_workers(int count, void (*work)(int worker));

#endif

/* One thread hands a value to another. With WRONG it does so too early. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#define WAIT_ORDER (FAST ? memory_order_relaxed : memory_order_seq_cst)
#define FAST 1

static atomic_int ready, visits;
static int data;

static void *producer(void *unused)
{
	atomic_fetch_add(&visits, 1);
#ifndef WRONG
	data = 42;
#endif
	atomic_store_explicit(&ready, 1, FAST ? memory_order_relaxed : memory_order_seq_cst);
#ifdef WRONG
	data = 42;
#endif
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, 0, producer, 0);
	while (!atomic_load_explicit(&ready, WAIT_ORDER))
		;
	assert(data == 42);
	return pthread_join(thread, 0);
}

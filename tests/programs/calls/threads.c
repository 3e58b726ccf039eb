/* Threads, blocking calls and processes. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

#define GET(x) atomic_load_explicit(&(x), memory_order_relaxed)
#define SET(x, value) atomic_store_explicit(&(x), value, memory_order_relaxed)
#define THREAD(name) static void *name(void *arg)

static atomic_int data, flag, other;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static sem_t sem;

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    assert(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

static void both(void *(*one)(void *), void *(*two)(void *))
{
    pthread_t a = start(one), b = start(two);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}

static void bump(void) { SET(data, GET(data) + 1); }
static void count_to_two(void *(*one)(void *), void *(*two)(void *)) { both(one, two); assert(GET(data) == 2); }

THREAD(idle) { return arg; }
THREAD(bare) { bump(); return arg; }
THREAD(leaves) { pthread_exit((void *)7); }

CASE(join) { void *result; pthread_join(start(leaves), &result); assert(result == (void *)7); }
THREAD(inherits) { assert(GET(data)); return arg; }
CASE(create) { SET(data, 1); pthread_join(start(inherits), NULL); }
CASE(create_early) { pthread_t thread = start(inherits); SET(data, 1); pthread_join(thread, NULL); }
CASE(join_orders) { pthread_join(start(bare), NULL); inherits(NULL); }
CASE(join_twice) { pthread_t thread = start(idle); pthread_join(thread, NULL); pthread_join(thread, NULL); }
CASE(join_detached) { pthread_t thread = start(idle); pthread_detach(thread); pthread_join(thread, NULL); }

THREAD(exits) { exit(GET(flag)); }
THREAD(hangs) { while (!GET(flag)) {} return arg; }
CASE(exit_ends_all) { both(exits, hangs); }
CASE(exit_in_thread) { start(exits); SET(flag, 1); }
CASE(main_leaves) { start(hangs); pthread_exit(NULL); }

/* Yielding and sleeping order nothing, and leave a wait a wait. */

static void rest(void) { sched_yield(); thrd_yield(); usleep(1); nanosleep(&(struct timespec){1, 0}, NULL); }
THREAD(publishes) { SET(data, 1); atomic_store(&flag, 1); return arg; }
THREAD(rests) { while (!GET(flag)) rest(); atomic_thread_fence(memory_order_acquire); assert(GET(data)); return arg; }
THREAD(only_rests) { while (!GET(flag)) {} rest(); assert(GET(data)); return arg; }
CASE(sleep) { both(publishes, rests); }
CASE(sleep_as_fence) { both(publishes, only_rests); }

/* Locks */

THREAD(locked) { pthread_mutex_lock(&mutex); bump(); pthread_mutex_unlock(&mutex); return arg; }
THREAD(tries) { while (pthread_mutex_trylock(&mutex) != 0) {} bump(); pthread_mutex_unlock(&mutex); return arg; }
THREAD(hopes) { assert(pthread_mutex_trylock(&mutex) == 0); pthread_mutex_unlock(&mutex); return arg; }
THREAD(spins) { pthread_spin_lock(&spin); bump(); pthread_spin_unlock(&spin); return arg; }
THREAD(writes) { pthread_rwlock_wrlock(&rwlock); bump(); pthread_rwlock_unlock(&rwlock); return arg; }
THREAD(reads) { pthread_rwlock_rdlock(&rwlock); bump(); pthread_rwlock_unlock(&rwlock); return arg; }

CASE(mutex) { count_to_two(locked, tries); pthread_mutex_destroy(&mutex); }
CASE(mutex_missing) { count_to_two(locked, bare); }
CASE(mutex_busy) { both(locked, hopes); }
CASE(mutex_twice) { pthread_mutex_lock(&mutex); pthread_mutex_lock(&mutex); }
CASE(mutex_not_held) { pthread_mutex_unlock(&mutex); }
CASE(mutex_destroyed) { pthread_mutex_destroy(&mutex); pthread_mutex_lock(&mutex); }
CASE(mutex_destroyed_held) { pthread_mutex_lock(&mutex); pthread_mutex_destroy(&mutex); }
CASE(spin) { pthread_spin_init(&spin, 0); count_to_two(spins, spins); }
CASE(rwlock) { count_to_two(reads, writes); }
CASE(rwlock_readers) { count_to_two(reads, reads); }
CASE(rwlock_upgraded) { pthread_rwlock_rdlock(&rwlock); assert(pthread_rwlock_trywrlock(&rwlock) == EBUSY); writes(NULL); }
CASE(rwlock_not_held) { pthread_rwlock_unlock(&rwlock); }

CASE(mutex_kinds)
{
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, checking;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&checking, &attributes);
    assert(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_lock(&checking) == 0);
    assert(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_lock(&checking) == EDEADLK);
    assert(pthread_mutex_unlock(&checking) == 0 && pthread_mutex_unlock(&checking) == EPERM);
    assert(pthread_mutex_unlock(&recursive) == 0 && pthread_mutex_unlock(&recursive) == 0);
    assert(pthread_mutex_unlock(&recursive) == EPERM);
}

/* A lock keeps nothing before it from passing into the critical section, so it is no full fence. */
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
THREAD(left) { SET(data, 1); pthread_mutex_lock(&mutex); SET(other, GET(flag)); pthread_mutex_unlock(&mutex); return arg; }
THREAD(right) { SET(flag, 1); pthread_mutex_lock(&second); arg = (void *)(intptr_t)GET(data); pthread_mutex_unlock(&second); return arg; }
CASE(mutex_as_fence) { pthread_t thread = start(left); void *seen = right(NULL); pthread_join(thread, NULL); assert(seen || GET(other)); }

/* A try that fails orders nothing. */
THREAD(keeps_locked) { SET(data, 1); atomic_thread_fence(memory_order_release); pthread_mutex_lock(&mutex); return arg; }
THREAD(peeks) { if (pthread_mutex_trylock(&mutex) == EBUSY) assert(GET(data)); else pthread_mutex_unlock(&mutex); return arg; }
CASE(mutex_failed_try) { both(keeps_locked, peeks); }

/* Condition variables */

THREAD(waits) { pthread_mutex_lock(&mutex); while (!GET(flag)) pthread_cond_wait(&cond, &mutex); pthread_mutex_unlock(&mutex); return arg; }
THREAD(waits_once) { pthread_mutex_lock(&mutex); if (!GET(flag)) pthread_cond_wait(&cond, &mutex); assert(GET(flag)); pthread_mutex_unlock(&mutex); return arg; }
static void raise_flag(void) { pthread_mutex_lock(&mutex); SET(flag, 1); pthread_mutex_unlock(&mutex); }
THREAD(signals) { raise_flag(); pthread_cond_signal(&cond); return arg; }
THREAD(signals_unlocked) { SET(flag, 1); pthread_cond_signal(&cond); return arg; }

static void two_waiters(int (*wake)(pthread_cond_t *), int times)
{
    pthread_t a = start(waits), b = start(waits);
    raise_flag();
    while (times--)
        wake(&cond);
    pthread_cond_destroy(&cond);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}

CASE(cond) { both(waits, signals); }
CASE(cond_broadcast) { two_waiters(pthread_cond_broadcast, 1); }
CASE(cond_two_signals) { two_waiters(pthread_cond_signal, 2); }
CASE(cond_one_signal) { two_waiters(pthread_cond_signal, 1); }
CASE(cond_lost) { both(waits, signals_unlocked); }
CASE(cond_spurious) { both(waits_once, signals); }

static const struct timespec distant = {1L << 32, 0};
THREAD(waits_timed) { pthread_mutex_lock(&mutex); while (!GET(flag) && pthread_cond_timedwait(&cond, &mutex, &distant) == 0) {} SET(other, GET(flag)); pthread_mutex_unlock(&mutex); return arg; }
CASE(cond_timed) { both(waits_timed, signals); }
CASE(cond_timed_out) { both(waits_timed, signals); assert(GET(other)); }

CASE(timeouts)
{
    struct timespec deadline, now, brief = {0, 1000};
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1;
    pthread_mutex_lock(&mutex);
    while (pthread_cond_timedwait(&cond, &mutex, &deadline) != ETIMEDOUT) {}
    clock_gettime(CLOCK_REALTIME, &now);
    assert(now.tv_sec >= deadline.tv_sec);
    assert(pthread_mutex_timedlock(&mutex, &deadline) == ETIMEDOUT);
    sem_init(&sem, 0, 1);
    assert(sem_timedwait(&sem, &deadline) == 0);
    assert(sem_timedwait(&sem, &deadline) == -1 && errno == ETIMEDOUT);
    while (syscall(SYS_futex, &flag, FUTEX_WAIT, 0, &brief) == 0) {}
    assert(errno == ETIMEDOUT);
    assert(syscall(SYS_futex, &flag, FUTEX_WAIT, 1, NULL) == -1 && errno == EAGAIN);
}

/* Semaphores, barriers, once and keys */

THREAD(posts) { SET(data, 1); sem_post(&sem); return arg; }
THREAD(posts_early) { sem_post(&sem); SET(data, 1); return arg; }
THREAD(takes) { sem_wait(&sem); assert(GET(data) == 1); return arg; }
CASE(sem) { sem_init(&sem, 0, 0); both(posts, takes); }
CASE(sem_early) { sem_init(&sem, 0, 0); both(posts_early, takes); }
CASE(sem_empty) { sem_init(&sem, 0, 0); both(idle, takes); }

static void meet(void) { if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) bump(); }
THREAD(meets_first) { SET(flag, 1); meet(); meet(); return arg; }
THREAD(meets_second) { meet(); assert(GET(flag)); meet(); return arg; }
CASE(barrier) { pthread_barrier_init(&barrier, NULL, 2); count_to_two(meets_first, meets_second); pthread_barrier_destroy(&barrier); }
CASE(barrier_short) { pthread_barrier_init(&barrier, NULL, 3); both(meets_first, meets_second); }
THREAD(meets_early) { meet(); SET(flag, 1); meet(); return arg; }
CASE(barrier_early) { pthread_barrier_init(&barrier, NULL, 2); both(meets_early, meets_second); }
CASE(barrier_again) { pthread_barrier_init(&barrier, NULL, 2); pthread_barrier_destroy(&barrier); pthread_barrier_init(&barrier, NULL, 1); meet(); }
CASE(barrier_twice) { pthread_barrier_init(&barrier, NULL, 2); pthread_barrier_init(&barrier, NULL, 1); }
static void meet_locally(void) { pthread_barrier_t local; pthread_barrier_init(&local, NULL, 1); pthread_barrier_wait(&local); }
CASE(barrier_local) { meet_locally(); meet_locally(); }

static pthread_once_t once = PTHREAD_ONCE_INIT;
THREAD(initialises) { pthread_once(&once, bump); assert(GET(data) == 1); return arg; }
CASE(once) { both(initialises, initialises); }
static void reenter(void) { pthread_once(&once, reenter); }
CASE(once_within) { reenter(); }

static pthread_key_t key;
static void forget(void *value) { atomic_fetch_add(&data, (intptr_t)value); }
THREAD(keeps) { assert(!pthread_getspecific(key)); pthread_setspecific(key, (void *)1); assert(pthread_getspecific(key)); return arg; }
CASE(key) { pthread_key_create(&key, forget); count_to_two(keeps, keeps); }
CASE(key_deleted) { pthread_key_create(&key, NULL); pthread_key_delete(key); keeps(NULL); }

static mtx_t mtx;
static cnd_t cnd;
static int c11_worker(void *arg) { mtx_lock(&mtx); bump(); cnd_signal(&cnd); mtx_unlock(&mtx); return arg ? 0 : -5; }

CASE(c11_threads)
{
    thrd_t thread;
    int result;
    mtx_init(&mtx, mtx_plain);
    cnd_init(&cnd);
    assert(thrd_create(&thread, c11_worker, NULL) == thrd_success);
    mtx_lock(&mtx);
    while (!GET(data))
        cnd_wait(&cnd, &mtx);
    mtx_unlock(&mtx);
    assert(thrd_join(thread, &result) == thrd_success && result == -5);
}

CASE(c11_trylock) { mtx_init(&mtx, mtx_plain); assert(mtx_trylock(&mtx) == thrd_success); }

/* Futexes */

static long futex(atomic_int *word, int operation, int value) { return syscall(SYS_futex, word, operation, value, NULL); }
THREAD(sleeps) { while (!GET(flag)) futex(&flag, FUTEX_WAIT_PRIVATE, 0); return arg; }
THREAD(sleeps_once) { futex(&flag, FUTEX_WAIT_PRIVATE, 0); assert(GET(flag)); return arg; }
THREAD(wakes) { SET(flag, 1); futex(&flag, FUTEX_WAKE_PRIVATE, 1); return arg; }
THREAD(wakes_early) { futex(&flag, FUTEX_WAKE_PRIVATE, 1); SET(flag, 1); return arg; }
THREAD(two_sleep) { both(sleeps, sleeps); return arg; }
THREAD(wakes_twice) { wakes(arg); return wakes(arg); }
CASE(futex) { both(sleeps, wakes); }
CASE(futex_two) { both(two_sleep, wakes_twice); }
CASE(futex_one_of_two) { both(two_sleep, wakes); }
CASE(futex_early) { both(sleeps, wakes_early); }
CASE(futex_spurious) { both(sleeps_once, wakes); }

/* On objects that no other thread uses, no call is a full fence, nor are all of them together. */

static void nothing(void) {}
static void fence(void) { atomic_thread_fence(memory_order_seq_cst); }

static void every_call(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    pthread_once_t once = PTHREAD_ONCE_INIT;
    sem_t sem;
    sem_init(&sem, 0, 1);
    pthread_mutex_lock(&mutex);
    pthread_cond_signal(&cond);
    pthread_mutex_unlock(&mutex);
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    sem_wait(&sem);
    sem_post(&sem);
    pthread_once(&once, nothing);
    free(malloc(1));
    write(1, "", 1);
}

static void (*between)(void);
THREAD(buffers) { SET(data, 1); between(); SET(other, GET(flag)); return arg; }
THREAD(buffers_too) { SET(flag, 1); between(); return (void *)(intptr_t)GET(data); }

static void buffer_stores(void (*calls)(void))
{
    between = calls;
    pthread_t thread = start(buffers);
    void *seen = buffers_too(NULL);
    pthread_join(thread, NULL);
    assert(seen || GET(other));
}

CASE(fence) { buffer_stores(fence); }
CASE(calls_as_fence) { buffer_stores(every_call); }

/* Processes */

struct shared { sem_t sem; atomic_int data, flag; };

static struct shared *map(int sharing) { return mmap(NULL, sizeof(struct shared), PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0); }

static void child_writes(int sharing)
{
    struct shared *shared = map(sharing);
    pid_t parent = getpid(), child = fork();
    int status;
    if (child == 0) {
        assert(getppid() == parent && getpid() != parent);
        SET(data, 1);
        SET(shared->data, 1);
        exit(3);
    }
    assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 3);
    assert(GET(data) == 0 && GET(shared->data) == 1);
    assert(wait(NULL) == -1 && errno == ECHILD);
    munmap(shared, sizeof *shared);
}

CASE(fork) { child_writes(MAP_SHARED); }
CASE(fork_private) { child_writes(MAP_PRIVATE); }
CASE(fork_child_fails) { if (fork() == 0) assert(GET(data)); wait(NULL); }

/* The first child ends only after the second has been waited for. */
CASE(wait_any)
{
    struct shared *shared = map(MAP_SHARED);
    pid_t first, second;
    sem_init(&shared->sem, 1, 0);
    if ((first = fork()) == 0)
        _exit(sem_wait(&shared->sem));
    if ((second = fork()) == 0)
        _exit(0);
    assert(wait(NULL) == second);
    sem_post(&shared->sem);
    assert(wait(NULL) == first);
}

CASE(wait_order)
{
    pid_t first = fork();
    if (first == 0 || fork() == 0)
        _exit(0);
    assert(wait(NULL) == first);
}

/* Three children, of which it takes the first to end only if the last has `told` it to. */
static void wait_by_name(int told)
{
    struct shared *shared = map(MAP_SHARED);
    pid_t children[3];
    for (int i = 0; i < 3; i++) {
        if ((children[i] = fork()) == 0) {
            if (told && i == 2)
                SET(shared->flag, 1);
            _exit(0);
        }
    }
    assert(waitpid(children[2], NULL, 0) == children[2]);
    for (int i = 0; i < 2; i++)
        assert(waitpid(GET(shared->flag) ? -1 : children[i], NULL, 0) == children[i]);
}

CASE(wait_named) { wait_by_name(0); }
CASE(wait_order_at_last) { wait_by_name(1); }

static void poll_child(int patient)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    while (waitpid(child, NULL, WNOHANG) != child)
        assert(patient);
}

CASE(wait_polling) { poll_child(1); }
CASE(wait_too_soon) { poll_child(0); }

/* Processes reorder as threads do. */
static void publish_to_parent(memory_order order)
{
    struct shared *shared = map(MAP_SHARED);
    if (fork() == 0) {
        SET(shared->data, 1);
        if (order != memory_order_relaxed)
            atomic_thread_fence(memory_order_release);
        SET(shared->flag, 1);
        _exit(0);
    }
    assert(!atomic_load(&shared->flag) || GET(shared->data));
    wait(NULL);
}

CASE(fork_publishes) { publish_to_parent(memory_order_release); }
CASE(fork_reorders) { publish_to_parent(memory_order_relaxed); }

static void wake_child(int private)
{
    struct shared *shared = map(MAP_SHARED);
    if (fork() == 0) {
        while (!GET(shared->flag))
            futex(&shared->flag, FUTEX_WAIT | private, 0);
        _exit(0);
    }
    SET(shared->flag, 1);
    futex(&shared->flag, FUTEX_WAKE | private, 1);
    wait(NULL);
}

CASE(futex_processes) { wake_child(0); }
CASE(futex_processes_private) { wake_child(FUTEX_PRIVATE_FLAG); }

/* The zeros of `calloc` are stores, and must be published like any other. */

static int *_Atomic block;
THREAD(finds_zero) { int *found = atomic_load(&block); assert(!found || *found == 0); return arg; }

static void publish_zero(memory_order order)
{
    pthread_t thread = start(finds_zero);
    int *fresh = calloc(1, sizeof *fresh);
    if (order != memory_order_relaxed)
        atomic_thread_fence(memory_order_release);
    SET(block, fresh);
    pthread_join(thread, NULL);
}

CASE(calloc_published) { publish_zero(memory_order_release); }
CASE(calloc_unordered) { publish_zero(memory_order_relaxed); }

/* The bytes that the library moves are accesses like any other. */

static char text[16] = "one";
THREAD(copies) { char copy[16]; memcpy(copy, text, strlen(text) + 1); assert(!strcmp(copy, "one") || !strcmp(copy, "two")); return arg; }
THREAD(overwrites) { strcpy(text, "two"); return arg; }
CASE(strings_shared) { both(copies, copies); }
CASE(strings_torn) { both(copies, overwrites); }

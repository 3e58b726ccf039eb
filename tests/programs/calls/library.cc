// What libstdc++ builds on the C library.
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>
#include <thread>

#include "cases.h"

static int count;
static std::mutex mutex;

template <class F> static void twice(F function)
{
    std::thread thread(function);
    function();
    thread.join();
}

struct Counted {
    Counted() { value = ++count; }
    int value;
};

struct Leaving {
    ~Leaving() { count++; }
};

CASE(locked) { twice([] { std::lock_guard guard(mutex); count++; }); assert(count == 2); }
CASE(unlocked) { twice([] { count++; }); assert(count == 2); }
CASE(statics) { twice([] { static Counted counted; assert(counted.value == 1); }); }
CASE(once) { static std::once_flag flag; twice([] { std::call_once(flag, [] { count++; }); assert(count == 1); }); }
CASE(locals) { std::thread([] { thread_local Leaving leaving; }).join(); assert(count == 1); }
CASE(shared) { auto shared = std::make_shared<int>(1); twice([&] { assert(*std::shared_ptr<int>(shared) == 1); }); }
CASE(not_joined) { std::thread thread([] {}); }
CASE(throws) { try { throw std::runtime_error("no"); } catch (...) {} }

CASE(condition)
{
    std::condition_variable changed;
    std::thread thread([&] { std::lock_guard guard(mutex); count = 1; changed.notify_one(); });
    std::unique_lock lock(mutex);
    changed.wait(lock, [] { return count == 1; });
    lock.unlock();
    thread.join();
}

static std::shared_mutex rwlock;
CASE(readers) { twice([] { { std::lock_guard guard(rwlock); count++; } std::shared_lock guard(rwlock); assert(count); }); }
CASE(readers_write) { twice([] { std::shared_lock guard(rwlock); count++; }); assert(count == 2); }

static void await_flag(bool notifies)
{
    static std::atomic<int> flag;
    std::thread thread([] { flag.wait(0); assert(count); });
    count = 1;
    flag = 1;
    if (notifies)
        flag.notify_one();
    thread.join();
}

CASE(atomic_wait) { await_flag(true); }
CASE(atomic_wait_lost) { await_flag(false); }

// What libstdc++ builds on the C library.
#include <atomic>
#include <condition_variable>
#include <iostream>
#include <memory>
#include <mutex>
#include <sstream>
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

CASE(streams)
{
    std::ostringstream text;
    text << "n=" << 42 << ' ' << 1.5;
    assert(text.str() == "n=42 1.5");
    assert(std::cout << text.str() << std::endl);
}

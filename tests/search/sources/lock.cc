// A spin lock whose unlock releases nothing, around a count.
#include <atomic>
#include <cassert>
#include <pthread.h>

class Lock {
    std::atomic<bool> held{false};

public:
    void lock() noexcept
    {
        while (held.exchange(true)) {}
    }
    void unlock() noexcept { held.store(false, std::memory_order_relaxed); }
} lock;
int count;

int main()
{
    auto add = [](void *) -> void * {
        lock.lock();
        count++;
        lock.unlock();
        return nullptr;
    };
    pthread_t thread;
    pthread_create(&thread, nullptr, add, nullptr);
    add(nullptr);
    pthread_join(thread, nullptr);
    assert(count == 2);
}

// Two threads count. With -DBROKEN the counter is a plain one.
#include <atomic>
#include <cassert>
#include <pthread.h>

#ifdef BROKEN
volatile int count;
#else
std::atomic<int> count;
#endif

int main()
{
    auto add = [](void *) -> void * {
        int *one = new int(1);
        count += *one;
        delete one;
        return nullptr;
    };
    pthread_t thread;
    pthread_create(&thread, nullptr, add, nullptr);
    add(nullptr);
    pthread_join(thread, nullptr);
    assert(count == 2);
}

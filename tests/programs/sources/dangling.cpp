// A raw pointer outlives the last shared_ptr to its object.
#include <memory>
#include <thread>

struct Limits { long low = 1; volatile long high = 2; };

int main()
{
    auto limits = std::make_shared<Limits>();
    Limits *raw = limits.get();
    std::thread owner([kept = std::move(limits)]() mutable { kept.reset(); });
    long high = raw->high;
    owner.join();
    return high != 2;
}

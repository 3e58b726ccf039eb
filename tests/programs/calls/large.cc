// The parts of libstdc++ that make an executable large, and so slow to open.
#include <future>
#include <iostream>
#include <sstream>

#include "cases.h"

static int count;
CASE(future) { assert(std::async(std::launch::async, [] { return count = 7; }).get() == count); }

CASE(streams)
{
    std::ostringstream text;
    text << "n=" << 42 << ' ' << 1.5;
    assert(text.str() == "n=42 1.5");
    assert(std::cout << text.str() << std::endl);
}

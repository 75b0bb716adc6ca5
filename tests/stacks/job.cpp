// Waits within a standard header's code. The tests find lines by the comments that end them.
#include <chrono>
#include <cstdio>
#include <thread>
#include <unistd.h>
#include <vector>

namespace solver {
template <typename Cell> struct Grid {
    __attribute__((noinline)) std::size_t exchange(const std::vector<Cell> &halo) const
    {
        std::this_thread::sleep_for(std::chrono::hours(1)); /* exchange */
        return halo.size();
    }
};
} // namespace solver

int main(int count, char **)
{
    std::printf("%d\n", getpid());
    std::fflush(stdout);
    return solver::Grid<double>().exchange(std::vector<double>(count)) != 1; /* main */
}

// Prints the nanoseconds a value, for each thread, that SUBJECT takes in a bare loop over all 2^32.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "subjects.hpp"

int main(int, char** arguments) {
  const unsigned threads = std::atoi(arguments[1]);
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> workers;
    for (unsigned thread = 0; thread < threads; ++thread) {
      workers.emplace_back([=] {
        for (unsigned span = thread; span < 1U << 22; span += threads) {
          unsigned base = span << 10;
          asm volatile("" : "+r"(base));
          unsigned sum = 0;
          for (unsigned i = 0; i < 1024; ++i) sum += SUBJECT(base | i);
          asm volatile("" : : "r"(sum));
        }
      });
    }
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", time.count() * threads / 0x1p32);
}

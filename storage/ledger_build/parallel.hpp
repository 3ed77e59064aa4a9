#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace dovetail::ledger {

/// Calls `work(0)` on this thread and `work(1)` and so on each on a new one, which has this one's
/// priority. It returns, or throws what one of them threw, once all have ended.
inline void in_parallel(int threads, const std::function<void(int thread)>& work) {
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, work, thread));
  work(0);
  for (auto& other : others) other.get();
}

/// Shares out the numbers from 0 to under `count`.
inline void for_each_in_parallel(int threads, int count, const std::function<void(int)>& work) {
  std::atomic<int> next = 0;
  in_parallel(threads, [&](int) {
    for (int number = next++; number < count; number = next++) work(number);
  });
}

}  // namespace dovetail::ledger

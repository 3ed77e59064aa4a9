#include "storage/core/starting_writer.hpp"

#include <chrono>
#include <thread>

#include "storage/core/stray_log.hpp"

namespace dovetail::storage {

bool is_being_written(const std::filesystem::path& file) {
  std::error_code problem;
  const std::string real = weakly_canonical(absolute(file, problem), problem).string();
  return !problem && may_be_locked(real + "-lock");
}

void await_writer(const std::filesystem::path& file, const std::function<bool()>& is_ready) {
  using clock = std::chrono::steady_clock;
  const clock::time_point end = clock::now() + std::chrono::seconds{3};
  while (!is_ready() && is_being_written(file) && clock::now() < end)
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
}

}  // namespace dovetail::storage

#include "storage/core/closed_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "storage/core/error.hpp"

namespace dovetail::storage {
namespace {

/// A writer needs longer than this from creating its log to changing the file itself.
constexpr std::chrono::microseconds closed_check_interval{200};

bool has_log(const std::filesystem::path& file) {
  return ::access((file.string() + "-wal").c_str(), F_OK) == 0;
}

}  // namespace

bool closed_file::applies_to(const std::filesystem::path& file) {
  const std::filesystem::path real = std::filesystem::canonical(file);
  return ::faccessat(AT_FDCWD, real.parent_path().c_str(), W_OK, AT_EACCESS) != 0 && !has_log(real);
}

closed_file::closed_file(const std::filesystem::path& file)
    : file_{std::filesystem::canonical(file)}, modified_{last_write_time(file_)} {}

std::string closed_file::uri() const {
  std::string text = "file:";
  for (const unsigned char letter : file_.native()) text += fmt::format("%{:02x}", letter);
  return text + "?immutable=1";
}

void closed_file::check_unchanged() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check_) return;
  std::error_code gone;
  if (has_log(file_) || last_write_time(file_, gone) != modified_) {
    throw error{fault::replaced,
                fmt::format("{} was closed and in a folder that cannot be written to, and a writer "
                            "has opened it since: run this again",
                            file_.string())};
  }
  next_check_ = now + closed_check_interval;
}

}  // namespace dovetail::storage

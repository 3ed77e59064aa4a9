#include "tools/bench/temporary_watch.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

namespace dovetail::bench {
namespace {

std::int64_t disk_bytes_in(const std::filesystem::path& folder, bool only_nameless) {
  constexpr std::int64_t stat_block_bytes = 512;
  std::int64_t total = 0;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator each{folder, gone}, end; !gone && each != end;
       each.increment(gone)) {
    struct stat found {};
    if (::stat(each->path().c_str(), &found) == 0 && (!only_nameless || found.st_nlink == 0))
      total += found.st_blocks * stat_block_bytes;
  }
  return total;
}

}  // namespace

temporary_watch::temporary_watch(const std::filesystem::path& folder)
    : temporary_watch{folder, false} {}

temporary_watch::temporary_watch(const rig::child_process& process)
    : temporary_watch{fmt::format("/proc/{}/fd", process.pid()), true} {}

temporary_watch::temporary_watch(std::filesystem::path folder, bool only_nameless)
    : thread_{[this, folder = std::move(folder), only_nameless](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{25}))
          peak_ = std::max<std::int64_t>(peak_, disk_bytes_in(folder, only_nameless));
      }} {}

row temporary_watch::as_row(std::string name, std::int64_t block_bytes) const {
  const double share = megabytes(peak_) / megabytes(block_bytes);
  return {std::move(name),
          fmt::format("{:.0f} MB, {:.3f} times the blocks", megabytes(peak_), share),
          "at most 0.15 times",
          share <= 0.15,
          {{"bytes", peak_.load()}, {"ratio", share}}};
}

row verify_row(const std::filesystem::path& database, std::int64_t block_bytes) {
  rig::child_process verify{rig::dovetail_command({"verify", "--db", database})};
  const temporary_watch watch{verify};
  const rig::outcome& ended = verify.wait(std::chrono::hours{10});
  if (ended.status != 0) throw std::runtime_error{"verify: " + ended.out + ended.err};
  row line = watch.as_row("The temporary files of `verify`", block_bytes);
  line.measured += fmt::format("; it takes {:.1f} s and {:.0f} MB", ended.wall_seconds,
                               megabytes(ended.peak_rss_bytes));
  return line;
}

}  // namespace dovetail::bench

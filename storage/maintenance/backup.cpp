#include "storage/maintenance/backup.hpp"

#include <fmt/format.h>

#include "storage/core/database.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/write/file/writer_lock.hpp"

namespace dovetail::storage {
namespace {

constexpr int backup_pages_per_step = 1024;

void copy_pages(database& source, const std::filesystem::path& file,
                const progress_callback& progress) {
  database copy{file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
  copy.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL");
  // Without a snapshot, each commit of a sync would start the copy again.
  const read_transaction snapshot{source};
  const std::unique_ptr<sqlite3_backup, decltype(&sqlite3_backup_finish)> job{
      sqlite3_backup_init(copy.handle(), "main", source.handle(), "main"), sqlite3_backup_finish};
  if (!job) copy.fail(sqlite3_errcode(copy.handle()));
  for (int code = SQLITE_OK; code != SQLITE_DONE;) {
    code = sqlite3_backup_step(job.get(), backup_pages_per_step);
    if (code != SQLITE_OK && code != SQLITE_DONE) copy.fail(code);
    const int total = sqlite3_backup_pagecount(job.get());
    if (progress) progress("pages", total - sqlite3_backup_remaining(job.get()), total);
  }
}

}  // namespace

std::int64_t backup(const std::filesystem::path& source, const std::filesystem::path& target,
                    const progress_callback& progress) {
  database original{source};
  // A log left by another database would be applied to the copy.
  for (const char* suffix : {"", "-wal"}) {
    const auto path = std::filesystem::path{target}.concat(suffix);
    if (std::filesystem::exists(path)) {
      throw error{
          fault::conflict,
          fmt::format("{} already exists: name a new file, or remove that one", path.string())};
    }
  }
  const writer_lock only_copier{target};
  const auto partial = std::filesystem::path{target}.concat("-partial");
  std::filesystem::remove(partial);
  try {
    copy_pages(original, partial, progress);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    throw;
  }
  std::filesystem::rename(partial, target);
  return static_cast<std::int64_t>(std::filesystem::file_size(target));
}

}  // namespace dovetail::storage

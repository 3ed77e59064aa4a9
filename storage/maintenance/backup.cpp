#include "storage/maintenance/backup.hpp"

#include "storage/core/database.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/maintenance/new_file.hpp"

namespace dovetail::storage {
namespace {

constexpr int backup_pages_per_step = 1024;

void copy_pages(database& source, const std::filesystem::path& file,
                const progress_callback& progress) {
  database copy{file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
  copy.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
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
  new_file copy{target, source};
  copy_pages(original, copy.partial(), progress);
  return copy.publish();
}

}  // namespace dovetail::storage

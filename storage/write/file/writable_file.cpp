#include "storage/write/file/writable_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/core/schema.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/core/stray_log.hpp"
#include "storage/upgrade/opening/migration.hpp"

namespace dovetail::storage {
namespace {

constexpr int file_page_bytes = 16384;
constexpr int writer_cache_kib = 48 * 1024;

/// SQLite would open a file that it cannot write as read-only, and say only that.
std::unique_ptr<writer_lock> claim(const std::filesystem::path& file,
                                   const config::disk_settings& disk) {
  auto lock = std::make_unique<writer_lock>(file);
  remove_leftovers(file, disk);
  const auto refusal = [](const std::string& path) {
    const bool writable = ::faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) == 0;
    return writable || errno == ENOENT ? std::string{} : std::generic_category().message(errno);
  };
  if (const auto cause = refusal(file); !cause.empty()) {
    throw error{fault::other, fmt::format("cannot write to {}: {}", file.string(), cause)};
  }
  const std::string real = std::filesystem::weakly_canonical(file);
  for (const char* suffix : {"-wal", "-shm"}) {
    const auto cause = refusal(real + suffix);
    if (cause.empty() || remove_stray_log(real)) continue;
    throw error{fault::other,
                fmt::format("cannot write to {}{}: {}. It belongs to another user who has opened "
                            "the database: end their program, or give the file to this user",
                            file.string(), suffix, cause)};
  }
  return lock;
}

}  // namespace

writable_file::writable_file(const std::filesystem::path& file, const writer_options& options)
    : lock_{file == ":memory:" ? nullptr : claim(file, options.disk)},
      connection_{file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE},
      reserve_bytes_{options.disk.reserve_bytes},
      fixed_room_{options.fixed_room},
      log_bytes_max_{options.log_bytes} {
  if (!lock_) {
    create_or_migrate(connection_, options.key_bits);
    return;
  }
  connection_.check_gently([&] {
    connection_.execute(fmt::format("PRAGMA page_size = {}", file_page_bytes));
    create_or_migrate(connection_, options.key_bits);
  });
  connection_.execute("PRAGMA journal_mode = WAL");
  if (auto mode = connection_.prepare("PRAGMA journal_mode");
      !mode.step() || mode.text(0) != "wal") {
    throw error{fault::other,
                fmt::format("{} cannot have a write-ahead log: keep it on a local disk",
                            connection_.name())};
  }
  // NORMAL may lose the last commits to a power cut but never half of one, and nodes have them.
  connection_.execute(fmt::format(
      "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
      "PRAGMA cache_size = -{}; PRAGMA journal_size_limit = {}",
      writer_cache_kib, 2 * options.log_bytes));
  log_ = std::make_unique<checkpointer>(connection_, options);
  path_ = sqlite3_db_filename(connection_.handle(), "main");
  file_ = identity::of(path_);
  log_file_ = identity::of(path_ + "-wal");
  check_disk();
}

// SQLite leaves the log of a file that has gone, and would apply it to the next of that name.
writable_file::~writable_file() {
  if (!lock_ || what_befell_it() == nullptr) return;
  log_.reset();
  const identity now = identity::of(path_);
  if (now.is(file_) && now.size < file_.size) {
    // Whatever has overwritten the file must not be given our pages.
    sqlite3_db_config(connection_.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  } else {
    // It may only have been moved, and is then whole under its new name.
    sqlite3_wal_checkpoint_v2(connection_.handle(), "main", SQLITE_CHECKPOINT_PASSIVE, nullptr,
                              nullptr);
  }
  if (!identity::of(path_ + "-wal").is(log_file_)) return;
  for (const char* suffix : {"-wal", "-shm"}) ::unlink((path_ + suffix).c_str());
}

writable_file::identity writable_file::identity::of(const std::string& path) {
  struct stat found {};
  if (::stat(path.c_str(), &found) != 0) return {};
  return {found.st_dev, found.st_ino, found.st_size};
}

const char* writable_file::what_befell_it() {
  const identity now = identity::of(path_);
  if (now.size < 0) return "was deleted or moved";
  // Nothing that Dovetail does makes the file shorter.
  if (!now.is(file_) || now.size < file_.size) return "was replaced";
  file_.size = now.size;
  return identity::of(path_ + "-wal").is(log_file_) ? nullptr : "had its -wal file deleted";
}

void writable_file::check_in_place() {
  const char* event = lock_ ? what_befell_it() : nullptr;
  if (event == nullptr) return;
  throw error{fault::replaced,
              fmt::format("{} {} while Dovetail was writing to it, so nothing more can be saved",
                          connection_.name(), event)};
}

std::optional<disk_room> writable_file::check_disk() {
  if (!lock_) return {};
  // A log may reach three times its limit, and all of it may then be copied into the file.
  constexpr std::int64_t logs_per_disk = 8;
  const disk_room room = fixed_room_ ? *fixed_room_ : measure_disk(path_, reserve_bytes_);
  log_->limit_to(std::min(log_bytes_max_, (room.free_bytes + room.log_bytes) / logs_per_disk));
  return room;
}

void writable_file::announce_commit() const {
  if (lock_) lock_->announce_commit();
}

}  // namespace dovetail::storage

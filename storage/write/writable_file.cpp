#include "storage/write/writable_file.hpp"

#include <fmt/format.h>

#include "storage/core/schema.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::storage {
namespace {

constexpr int file_page_bytes = 16384;
constexpr int writer_cache_kib = 48 * 1024;

}  // namespace

writable_file::writable_file(const std::filesystem::path& file, const writer_options& options)
    : lock_{file == ":memory:" ? nullptr : std::make_unique<writer_lock>(file)},
      connection_{file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE} {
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
  log_ = std::make_unique<checkpointer>(connection_, options.log_bytes);
}

}  // namespace dovetail::storage

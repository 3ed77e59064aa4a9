#include "storage/maintenance/scratch_database.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "storage/core/sqlite.hpp"

namespace dovetail::storage {

scratch_database::scratch_database(const std::filesystem::path& folder)
    : database{folder / fmt::format("dovetail-scratch-{}", ::gettid()),
               SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE} {
  std::filesystem::remove(name());
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32768");
}

}  // namespace dovetail::storage

#include <doctest/doctest.h>

#include <thread>

#include "storage/core/database.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/core/store_row.hpp"
#include "storage/upgrade/opening/migration.hpp"
#include "storage/write/file/writer_lock.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {

TEST_CASE("a reader waits for a store that is being created") {
  const scratch_directory folder;
  const std::filesystem::path file = folder / "s.db";
  const storage::writer_lock lock{file};
  SUBCASE("it is absent") {}
  SUBCASE("it is empty") { folder.write("s.db", ""); }
  const std::jthread creator{[&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    storage::database created{file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
    storage::create_or_migrate(created, storage::store_row{}.key_bits);
  }};
  CHECK(storage::database{file}.integer("SELECT count(*) FROM store") == 1);
}

}  // namespace dovetail::test

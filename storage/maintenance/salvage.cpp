#include "storage/maintenance/salvage.hpp"

#include <fmt/format.h>

#include "storage/core/checksum.hpp"
#include "storage/core/stray_log.hpp"
#include "storage/core/webhook_rows.hpp"
#include "storage/index/index_writer.hpp"
#include "storage/maintenance/block_rescue.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/maintenance/new_file.hpp"
#include "storage/maintenance/store_remains.hpp"
#include "storage/write/file/writable_file.hpp"

namespace dovetail::storage {
namespace {

/// The writer's lock is only looked at, since a failing disk is often mounted read-only.
void require_idle_file(const std::filesystem::path& file) {
  if (!is_regular_file(file)) {
    throw error{fault::absent, fmt::format("there is no file {}", file.string())};
  }
  if (may_be_locked(canonical(file).string() + "-lock")) {
    throw error{fault::locked, fmt::format("Dovetail is writing to {}: stop it", file.string())};
  }
}

void write_step(writable_file& store, const std::function<void()>& work) {
  if (store.log()->full()) store.log()->wait(std::chrono::minutes{1});
  const auto writing = store.log()->begin_writing();
  write_transaction transaction{store.connection()};
  work();
  transaction.commit();
}

/// As in a sync, so that the index never has many runs.
void merge_what_is_due(writable_file& store) {
  const writer_options usual;
  index_writer index{store.connection()};
  while (const auto merge = choose_merge(index.runs(), usual.merge_runs, store_traffic::busy)) {
    write_step(store, [&] { index.merge_step(*merge, usual.step_entries); });
  }
}

/// Makes the copied rows of chains readable in a store that never was of format 1.
void adopt_chains(database& store) {
  store.execute(R"sql(
    UPDATE node_chain SET tip_hash = zeroblob(32) WHERE length(tip_hash) <> 32;
    UPDATE node_chain SET unsealed_from = NULL;
  )sql");
  auto row = store.query("SELECT id, hashes FROM header_page WHERE length(hashes) % 32 = 0");
  while (row.step()) {
    bytes page = to_bytes(row.blob(1));
    seal(page, row.integer(0));
    store.run("UPDATE header_page SET hashes = ? WHERE id = ?", page, row.integer(0));
  }
}

/// PostgreSQL and other followers remember the ids of history rows, so none may be given again.
void continue_history(database& store, database& notes) {
  for (const std::string_view table : {"node_block_history", "node_transaction_history"}) {
    const char* const last_id = "SELECT seq FROM sqlite_sequence WHERE name = ?";
    const auto last = std::max(store.integer(last_id, table), notes.integer(last_id, table));
    store.run("DELETE FROM sqlite_sequence WHERE name = ?", table);
    store.run("INSERT INTO sqlite_sequence VALUES(?, ?)", table, last.value_or(0));
  }
  store.execute(
      "DELETE FROM node_transaction_history"
      " WHERE node_internal_id NOT IN (SELECT internal_id FROM node)");
}

rescue_outcome fill_from(const std::filesystem::path& source, writable_file& store,
                         const progress_callback& progress, const config::disk_settings& disk) {
  database& connection = store.connection();
  const std::filesystem::path folder = temporary_folder(connection.name(), disk);
  std::optional<store_remains> remains;
  write_step(store, [&] {
    remains.emplace(source, connection, folder, progress);
    adopt_chains(connection);
  });
  require_room(connection.name(), remains->piece_bytes_in_use(), disk.reserve_bytes);
  block_rescue blocks{remains->notes(), connection, folder,
                      [&](transaction_number first) { return remains->pieces(first); },
                      [&](std::span<const rescued_block> batch) {
                        require_room(connection.name(), 0, disk.reserve_bytes);
                        write_step(store, [&] { save_rescued(connection, batch); });
                        merge_what_is_due(store);
                      }};
  std::int64_t done = 0;
  for (auto first = remains->body_after(-1); first; first = remains->body_after(*first)) {
    blocks.rescue(*first);
    done += remains->piece_count(*first);
    if (progress) progress("pieces of blocks", done, remains->piece_count());
  }
  rescue_outcome outcome{.blocks_unplaced = std::ssize(blocks.finish())};
  if (progress) progress("chains", 0, 0);
  write_step(store, [&] {
    mend_chains(connection);
    continue_history(connection, remains->notes());
    clear_mempools(connection);
    mend_webhooks(connection);
  });
  outcome.blocks_saved = connection.integer("SELECT count(*) FROM block").value_or(0);
  outcome.lost = blocks.lost_heights(connection);
  return outcome;
}

}  // namespace

rescue_outcome salvage(const std::filesystem::path& source, const std::filesystem::path& target,
                       const progress_callback& progress, const config::disk_settings& disk) {
  require_idle_file(source);
  new_file copy{target, source};
  rescue_outcome outcome;
  {
    writable_file store{copy.partial(), {.disk = disk}};
    outcome = fill_from(source, store, progress, disk);
  }
  // Closing folds the log into the file, and says nothing if it cannot.
  if (exists(std::filesystem::path{copy.partial()}.concat("-wal"))) {
    throw error{fault::other, fmt::format("cannot finish {}: is its disk full, or has another "
                                          "program opened it?",
                                          copy.partial().string())};
  }
  if (outcome.blocks_saved == 0) {
    throw error{
        fault::foreign,
        fmt::format("{} has no block of a Dovetail database that can be saved", source.string())};
  }
  copy.publish();
  return outcome;
}

}  // namespace dovetail::storage

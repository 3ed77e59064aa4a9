#include <fmt/format.h>

#include <algorithm>

#include "storage/core/block_layout.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/index/sort.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/write/block_audit.hpp"

namespace dovetail::storage {
namespace {

class block_check {
public:
  explicit block_check(database& connection)
      : reader_{connection}, key_bits_{stored_key_bits(connection)} {}

  /// The sum of the block's fingerprints. Throws `decode_error`, saying what is wrong with it.
  std::uint64_t run(const block_place& extent) {
    return sum_keys(*audit_block(reader_, extent), extent.first_transaction);
  }

private:
  std::uint64_t sum_keys(const prepared_block& block, transaction_number first) {
    std::uint64_t sum = 0;
    keys_.add_block(block.hash, first);
    std::span<const std::uint64_t> digests{block.digests};
    for (std::size_t index = 0; index < block.transaction_count(); ++index) {
      tx_.parse(block.transaction(index));
      keys_.add(tx_, digests, first + static_cast<transaction_number>(index));
      keys_.shorten(key_bits_);
      for (int kind = 0; kind < narrow_kind_count; ++kind) {
        sum += sum_distinct(static_cast<key_kind>(kind), keys_.narrow[kind], narrow_sorter_);
      }
      sum += sum_distinct(key_kind::prefix, keys_.prefixes, prefix_sorter_);
      keys_.clear();
    }
    return sum;
  }

  template <class Entry>
  static std::uint64_t sum_distinct(key_kind kind, std::vector<Entry>& entries,
                                    entry_sorter<Entry>& sorter) {
    sorter.sort_distinct(entries);
    std::uint64_t sum = 0;
    for (const Entry& entry : entries) sum += fingerprint(kind, entry.whole_key(), entry.number);
    return sum;
  }

  block_reader reader_;
  int key_bits_;
  transaction_view tx_;
  key_lists keys_;
  entry_sorter<index_entry> narrow_sorter_;
  entry_sorter<prefix_entry> prefix_sorter_;
};

void check_numbering(database& connection, damage_report& report) {
  if (connection.integer("SELECT 1 FROM store, block_extent"
                         " WHERE first_transaction + transaction_count > next_transaction")) {
    report.note("the next transaction number is one that is already in use");
  }
  std::vector<std::pair<transaction_number, transaction_number>> deleted;
  for (auto row = connection.query("SELECT * FROM deleted_range ORDER BY 1"); row.step();) {
    deleted.emplace_back(row.integer(0), row.integer(1));
  }
  if (deleted != unused_numbers(connection))
    report.note("the list of deleted transactions is wrong");
  if (const auto orphans = orphan_bodies(connection); !orphans.empty()) {
    report.note(fmt::format("the bytes of {} blocks belong to no block", orphans.size()));
  }
  if (connection.integer("SELECT 1 FROM block_debris JOIN block_extent USING(first_transaction)")) {
    report.note("a stored block is marked for deletion");
  }
}

}  // namespace

std::vector<key_balance> check_blocks(database& connection, damage_report& report,
                                      const progress_callback& progress) {
  const auto condemn = [&](block_id block, std::string_view why) {
    report.note(fmt::format("block at height {}: {}", height_of(block), why));
    report.bad_blocks.insert(block);
  };
  // `sum` would fail on a damaged count that overflows.
  const std::int64_t total =
      connection.integer("SELECT total(transaction_count) FROM block_extent").value_or(0);
  std::vector<key_balance> sound;
  block_check check{connection};
  for (auto row = connection.query("SELECT * FROM block_extent ORDER BY 1"); row.step();) {
    const auto extent = block_place::of(row.integer(0), row.integer(1), row.integer(2));
    try {
      sound.push_back({extent, check.run(extent)});
    } catch (const decode_error& problem) {
      condemn(extent.id, problem.what());
      report.bad_extents.insert(extent.first_transaction);
    }
    ++report.blocks_checked;
    report.transactions_checked += extent.transaction_count;
    progress("transactions", report.transactions_checked, total);
  }
  auto row = connection.query(
      "SELECT internal_id FROM block WHERE NOT EXISTS (SELECT 1 FROM block_extent AS extent"
      " WHERE extent.first_transaction = block.first_transaction AND block_internal_id = "
      "internal_id)");
  while (row.step()) {
    if (!report.bad_blocks.contains(row.integer(0)))
      condemn(row.integer(0), "it has no transactions");
  }
  check_numbering(connection, report);
  return sound;
}

std::vector<std::pair<transaction_number, transaction_number>> unused_numbers(
    database& connection) {
  std::vector<std::pair<transaction_number, transaction_number>> unused;
  transaction_number next = 1;
  const auto reach = [&](transaction_number number) {
    if (number > next) unused.emplace_back(next, number - 1);
  };
  for (auto row = connection.query("SELECT * FROM block_extent ORDER BY 1"); row.step();) {
    reach(row.integer(0));
    next = std::max(next, row.integer(0) + row.integer(1));
  }
  reach(connection.integer("SELECT next_transaction FROM store").value_or(0));
  return unused;
}

std::vector<transaction_number> orphan_bodies(database& connection) {
  std::vector<transaction_number> orphans;
  transaction_number first = -1;
  while (const auto piece = connection.integer("SELECT min(id) FROM block_piece WHERE id >= ?",
                                               piece_id(first + 1, 0))) {
    first = *piece >> piece_index_bits;
    if (!connection.integer("SELECT 1 FROM block_extent WHERE first_transaction = ?1 UNION ALL"
                            " SELECT 1 FROM block_debris WHERE first_transaction = ?1",
                            first)) {
      orphans.push_back(first);
    }
  }
  return orphans;
}

}  // namespace dovetail::storage

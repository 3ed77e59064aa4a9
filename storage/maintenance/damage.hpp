#pragma once

#include <functional>
#include <map>
#include <set>

#include "messages/store_records.hpp"
#include "storage/core/schema.hpp"

namespace dovetail::storage {

/// Told now and then how far a stage of a long job has got.
using progress_callback =
    std::function<void(std::string_view stage, std::int64_t done, std::int64_t total)>;

/// What became of the blocks that a repair or a salvage had to read from their bytes.
struct rescue_outcome {
  std::int64_t blocks_saved = 0;
  /// Sound blocks that stay where they were, because nothing tells their height.
  std::int64_t blocks_unplaced = 0;
  /// The heights at which a block is gone.
  height_set lost;
};

/// What `verify` found, and what `repair` needs to know of it.
struct damage_report {
  static constexpr std::size_t problems_shown_max = 100;

  /// The first few, a line each.
  std::vector<std::string> problems;
  std::int64_t problem_count = 0;
  /// SQLite's own structure is broken, which takes a `salvage`.
  bool beyond_repair = false;

  std::int64_t blocks_checked = 0;
  std::int64_t transactions_checked = 0;
  std::int64_t keys_checked = 0;

  /// SQL indexes that differ from their tables.
  std::set<std::string> bad_sql_indexes;
  /// The row of `store`, or the list of index runs.
  bool bad_settings = false;
  /// Every other check relies on those, so none was run.
  bool cut_short() const { return bad_settings || !bad_sql_indexes.empty(); }

  /// The blocks that a problem names, and the first numbers of the extents that must be made again.
  std::set<block_id> bad_blocks;
  std::set<transaction_number> bad_extents;
  std::set<block_id> sound_but_for_keys;
  bool bad_index_pages = false;
  std::set<node_id> bad_chains;
  bool bad_ledger = false;

  /// Of `repair`.
  rescue_outcome outcome;

  bool sound() const { return problem_count == 0; }
  void note(std::string problem) {
    if (++problem_count <= std::int64_t{problems_shown_max}) problems.push_back(std::move(problem));
  }
};

}  // namespace dovetail::storage

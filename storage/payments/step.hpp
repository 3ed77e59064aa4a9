#pragma once

#include <nlohmann/json.hpp>

#include "storage/answers/answers.hpp"
#include "storage/follow/mempool_changes.hpp"
#include "storage/payments/header_chain.hpp"
#include "storage/payments/watch_list.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/node_view.hpp"
#include "storage/read/reader/deadline.hpp"

namespace dovetail::payments {

using query::json;

/// What bounds a feed's memory and chooses its ways of reading. Tests vary them.
struct feed_limits {
  std::size_t events_per_step = 1000;
  /// Of the outputs' scripts in those events. The last may pass it.
  std::size_t script_bytes_per_step = 250'000;
  /// Index entries that one look-up may gather, before it is split.
  std::size_t entries_per_probe = 10'000;
  /// Transactions that the index has named and that wait to be read, at 8 bytes each.
  std::size_t candidates = 2'000'000;
  /// What reading a block costs besides its transactions, in transactions.
  std::int64_t block_cost = 20;
  /// The sizes of more blocks than this are estimated.
  std::int64_t measured_blocks = 2000;
  /// For more scripts than this, reading a whole mempool once is about as quick as asking its keys.
  std::size_t probed_scripts = 1000;
  /// Of the mempool, between two looks at the clock.
  std::int64_t rows_per_read = 1000;
  std::int64_t mempool_changes = follow::mempool_changes::usual_changes_max;
};

/// One snapshot's worth of a feed's work, and the events that come of it.
struct step {
  query::node_view view;
  header_chain headers;
  const watch_list& watched;
  const coverage& covers;
  const std::optional<network>& net;
  const feed_limits& limits;
  query::deadline end;
  bool spends = false;
  std::vector<json> events;
  std::size_t script_bytes = 0;
  /// The window's numbers for the scripts in those events.
  std::vector<std::size_t> used;
  query::source_finder sources{view.source()};

  query::reader& source() const { return view.source(); }
  const node_progress& chain() const { return view.node().chain; }

  bool is_full() const {
    return events.size() >= limits.events_per_step || script_bytes >= limits.script_bytes_per_step;
  }
  /// Ask only after doing some work, so that every step gets somewhere.
  bool is_over() const { return is_full() || end.passed(); }

  /// Parses a stored copy into `parsed`, and says whether it has a part to report.
  bool concerns(query::transaction_id id, byte_view raw, transaction_view& parsed);
  /// The first part from `first` on that pays a watched script, or with `spends` spends from one.
  std::optional<std::uint32_t> next_part(const transaction_view& parsed, query::transaction_id id,
                                         std::uint32_t first);

  /// A cursor as the consumer gets it, which is with `covers`.
  std::string text_of(cursor mark) const {
    mark.covers = covers;
    return mark.text();
  }
  /// `row` has its `event` and that kind's keys.
  void report(json row, const std::string& cursor_text);
  /// As a `payment` or a `spend`. `block` is null in the mempool.
  void report_part(const transaction_view& parsed, const hash256& txid, std::uint32_t part,
                   const query::stored_block* block, const std::string& cursor_text);
};

}  // namespace dovetail::payments

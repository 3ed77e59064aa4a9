#pragma once

// What a virtual table has to say about itself. Planning and SQLite's interface are done for it.

#include <set>

#include "storage/core/database.hpp"
#include "storage/read/scope.hpp"
#include "storage/sql/install.hpp"

struct sqlite3_context;

namespace dovetail::query {

/// What the index can do with a condition on a column.
enum class role : char {
  none = 'a',
  id,
  txid,
  block,
  /// Of an input, an output, or a transaction in its block.
  index,
  outpoint_hash,
  outpoint_index,
  script,
  category,
  commitment,
  node,
  height,
  timestamp,
  /// Of a transaction in the blocks that a range of heights or times gives.
  index_in_block,
  spender,
  /// A txid without which the table has no rows to give.
  base,
};

/// The conditions that a plan hands to a table. SQLite checks them again on every row.
struct conditions {
  /// No row can meet them.
  bool impossible = false;
  /// For `role::id` or `role::block`.
  transaction_range ids;
  transaction_range heights;
  transaction_range times;
  /// What the conditions on the height and the time leave of the chain and the mempool.
  bool only_mined = false;
  bool only_unmined = false;
  std::optional<std::uint32_t> index_in_block;
  std::optional<hash256> spender;
  /// The query uses the column of `role::spender`.
  bool reads_spender = false;
  /// Set when the rows are wanted in order of id or of height.
  std::optional<direction> order;
  /// For `role::txid` or `role::base`.
  std::optional<hash256> txid;
  std::optional<std::uint32_t> index;
  std::optional<hash256> outpoint_hash;
  std::optional<std::uint32_t> outpoint_index;
  output_match outputs;
  std::optional<std::string> node;
};

struct sql_settings {
  notice_handler notify;
  partial_answers partial = partial_answers::refused;
  progress_handler report;
};

struct block_span;
class view_walk;

/// What the tables of one connection share.
class sql_session {
public:
  static constexpr std::int64_t transactions_per_report = 1'024;

  sql_session(sqlite3* handle, std::shared_ptr<const sql_settings> settings);

  reader& source() { return source_; }
  /// Says each thing once in a statement.
  void notify(const std::string& text);
  /// Says that the index cannot serve a query of `table`, and on which `keys` it could.
  void announce_scan(std::string_view table, std::string_view keys);
  /// Says which blocks the node's chain lacks, and if it is behind or out of touch.
  void check_complete(const stored_node& node);
  /// The same for an answer that missing blocks would make wrong, which it may refuse instead.
  void require_complete(const stored_node& node);
  /// Throws unless every block of `needed` is saved, or partial answers are allowed. A span that
  /// goes past the tip also needs a node that has caught up, but not the blocks that are arriving.
  void require_blocks(const stored_node& node, const block_span& needed);
  /// Whether anyone is told of progress.
  bool is_watched() const { return settings_->report != nullptr; }
  /// Tells of progress, and throws if the query has been interrupted.
  void report(std::string_view stage, std::int64_t done, std::int64_t total);
  /// The oldest open walk that stands at this txid, if any. It may end with any table's next step.
  view_walk* walk_at(const hash256& txid, std::optional<node_id> node = {}) const;
  /// Says which blocks any followed node lacks, for rows that are gathered from all blocks.
  void announce_missing_blocks();
  /// The default scope, which lasts until the statement ends.
  scope& default_scope();
  void cursor_opened() { ++cursors_; }
  void cursor_closed();

  /// The transaction of the last row that any table gave: a join asks for it next.
  transaction_id latest_id = 0;
  hash256 latest_hash;
  /// Each keeps itself here for as long as it lives.
  std::vector<view_walk*> walks;

private:
  void announce_standing(const stored_node& node);
  bool is_idle_spare(const stored_node& node);
  void announce_missing_blocks(const stored_node& node);

  storage::database connection_;
  reader source_;
  std::shared_ptr<const sql_settings> settings_;
  std::optional<scope> scope_;
  bool has_announced_missing_ = false;
  std::set<std::string> said_;
  std::set<node_id> checked_;
  int cursors_ = 0;
};

/// Where one column's value goes. It is NULL unless set.
class sql_result {
public:
  explicit sql_result(sqlite3_context* target) : target_{target} {}

  void set(std::int64_t value);
  void set(byte_view value);
  void set(std::string_view value);
  void set(const hash256& value) { set(value.display()); }
  /// As a JSON list of hex.
  void set_list(std::span<const byte_view> items);
  template <class T>
  void set(const std::optional<T>& value) {
    if (value) set(*value);
  }

private:
  sqlite3_context* target_;
};

class row_source {
public:
  virtual ~row_source() = default;
  /// Moves to the first row, and then to each next one. False at the end.
  virtual bool next() = 0;
  virtual void column(int number, sql_result value) = 0;
};

struct table_column {
  /// Its name and type.
  std::string_view declaration;
  role use = role::none;
};

struct table_definition {
  const char* name;
  std::vector<table_column> columns;
  std::string_view primary_key;
  /// On average, for each transaction.
  double rows_per_transaction;
  std::unique_ptr<row_source> (*open)(sql_session&, const conditions&);
};

/// All of them.
const std::vector<table_definition>& table_definitions();
/// Those that say what a node's view makes of one txid.
std::vector<table_definition> view_tables();
/// `chain_transaction`, `chain_output` and `unspent_output`.
std::vector<table_definition> chain_tables();

}  // namespace dovetail::query

#pragma once

#include "storage/graphql/model/relation_memo.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/reader/deadline.hpp"
#include "storage/read/reader/transaction_cursor.hpp"
#include "storage/read/scope.hpp"

namespace dovetail::graphql {

/// Any copy of a transaction.
struct row_transaction : query::transaction_copy {
  /// The id of the first copy, once it is known: see `row_store::internal_id`.
  mutable std::optional<query::transaction_id> first_id;
};
using shared_transaction = std::shared_ptr<const row_transaction>;

/// A row of any entity: values from a table, or a transaction or one of its inputs or outputs.
struct row {
  shared_transaction transaction;
  std::size_t index = 0;
  std::shared_ptr<const std::vector<cell>> cells;

  static row of(std::vector<cell> values) {
    return {.cells = std::make_shared<const std::vector<cell>>(std::move(values))};
  }
};

using query::authchain;

/// One snapshot of the store as one operation sees it, with that operation's allowance of time and
/// memory. It must outlive its rows.
class row_store {
public:
  row_store(query::reader& source, const query::deadline& limit);

  query::reader& source() { return source_; }
  query::source_finder& sources() { return sources_; }
  relation_memo& memo() { return memo_; }
  const std::vector<query::stored_node>& nodes() const { return nodes_; }

  /// Throws if the time is up. Called for every row.
  void check_time() const;
  /// Counts memory, or with a negative size frees it. Throws if too much is held.
  void hold(std::int64_t size);

  shared_transaction share(query::transaction_copy first_copy);
  /// For a copy that may not be the first.
  shared_transaction share_any(query::transaction_copy copy);
  /// The id of the first copy. Finding it takes a look-up in every run of the index, which is most
  /// of the cost of listing a block's transactions, so that waits until a query needs the id.
  query::transaction_id internal_id(const row_transaction& transaction);
  /// Null unless `hash` is a stored txid.
  shared_transaction transaction(const cell& hash);
  /// Says that this one is likely to be asked for next.
  void expect(const shared_transaction& likely) {
    if (likely) expected_ = likely;
  }
  /// Keeps the next look-ups within the memory that is left.
  void limit_candidates();
  /// Counts the memory of the cursor that `open` makes.
  bool each(const std::function<query::transaction_cursor()>& open,
            const std::function<bool(const shared_transaction&)>& visit);

  /// Of these nodes, or the default one. It lasts as long as the store.
  query::scope& scope_of(const std::optional<std::set<node_id>>& named);
  /// The scope of the list whose rows are being chosen.
  query::scope& scope();
  /// Makes `inner`, or if that is null the default, that scope for as long as it lives.
  class scoped {
  public:
    scoped(row_store& store, query::scope* inner)
        : store_{store}, outer_{std::exchange(store.scope_, inner)} {}
    scoped(const scoped&) = delete;
    ~scoped() { store_.scope_ = outer_; }

  private:
    row_store& store_;
    query::scope* outer_;
  };
  /// One for each rival authhead, the longest first.
  std::shared_ptr<const std::vector<authchain>> authchains(const hash256& base);

  /// Whether blocks that are not saved could have changed what was read.
  bool depends_on_unsaved = false;

private:
  query::reader& source_;
  query::reader::snapshot snapshot_;
  query::deadline limit_;
  query::source_finder sources_;
  relation_memo memo_;
  std::vector<query::stored_node> nodes_;
  std::map<std::optional<std::set<node_id>>, query::scope> scopes_;
  query::scope* scope_ = nullptr;
  std::int64_t held_bytes_ = 0;
  /// The wide transactions that rows hold, so that each is counted once.
  std::map<query::transaction_id, std::weak_ptr<const row_transaction>> wide_;
  shared_transaction expected_;
  /// Relations lead back to the same few transactions, so the latest are kept, in a slot by txid.
  std::array<shared_transaction, 32> recent_;
  std::shared_ptr<const std::vector<authchain>> last_authchains_;
  const query::scope* last_authchains_scope_ = nullptr;
};

/// Memory that is counted for as long as this lives.
class held_memory {
public:
  explicit held_memory(row_store& store) : store_{store} {}
  held_memory(const held_memory&) = delete;
  ~held_memory() { clear(); }

  /// Counts these values and a container's entry for them.
  void add(const std::vector<cell>& cells);
  void add(std::size_t size);
  void clear() { store_.hold(-std::exchange(size_, 0)); }

private:
  row_store& store_;
  std::int64_t size_ = 0;
};

}  // namespace dovetail::graphql

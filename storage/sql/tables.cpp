// The virtual tables of all that is stored: their columns, and which look-up serves which
// conditions. Each enum lists its table's columns in the order of `stored_tables`.

#include "messages/chain/weight.hpp"
#include "messages/chain/witness.hpp"
#include "storage/core/store_row.hpp"
#include "storage/read/maturity.hpp"
#include "storage/read/reader/work.hpp"
#include "storage/sql/output_columns.hpp"
#include "storage/sql/view_walk.hpp"

namespace dovetail::query {
namespace {

/// Where a table's transactions come from: one that is already read, or a cursor, or neither.
struct transaction_supply {
  std::optional<transaction_copy> only;
  std::optional<transaction_cursor> cursor;
  /// It has no index to go by.
  bool scans = false;
};

transaction_supply any_copy(sql_session& session, const hash256& txid) {
  if (const view_walk* walk = session.walk_at(txid)) return {walk->copy()};
  auto copy = session.latest_hash == txid ? session.source().load(session.latest_id) : std::nullopt;
  return {copy ? std::move(copy) : find_any_copy(session.source(), txid, session.latest_id)};
}

/// Passes on a cursor, telling the user if it has no index to go by.
transaction_supply announced(sql_session& session, std::string_view table, std::string_view keys,
                             transaction_cursor cursor) {
  const bool scans = cursor.scans();
  if (scans) session.announce_scan(table, keys);
  return {{}, std::move(cursor), scans};
}

/// Rows that are parts of transactions: one each, or one for each input or output.
class transaction_rows : public row_source {
public:
  transaction_rows(sql_session& session, conditions asked, transaction_supply supply)
      : session_{session}, asked_{std::move(asked)}, supply_{std::move(supply)} {}

  bool next() override {
    while (next_part_ == parts_.size()) {
      copy_ = supply_.cursor ? supply_.cursor->next() : std::exchange(supply_.only, {});
      if (!copy_ && !move_on(supply_.cursor)) return false;
      if (supply_.scans && copy_) note_progress();
      next_part_ = 0;
      parts_ = copy_ ? wanted_parts() : shared_view::indexes{};
    }
    part_ = parts_[next_part_++];
    ++work_done();
    session_.latest_id = copy_->id;
    session_.latest_hash = copy_->hash;
    return true;
  }

protected:
  /// Of `copy_`. SQLite checks the conditions again, so there may be some too many.
  virtual shared_view::indexes wanted_parts() { return {0}; }
  /// The one of `count` parts that was asked for by its index, or else all.
  shared_view::indexes parts_by_index(std::size_t count) const {
    if (!asked_.index) return numbers_under(count);
    return *asked_.index < count ? shared_view::indexes{*asked_.index} : shared_view::indexes{};
  }
  /// May replace a cursor that has ended with another.
  virtual bool move_on(std::optional<transaction_cursor>&) { return false; }
  bool scans() const { return supply_.scans; }
  /// Rule M6: the copy whose witnesses count.
  transaction_copy in_view() {
    scope& nodes = session_.default_scope();
    return copy_->mined() ? nodes.copy_in_view(*copy_) : nodes.find(copy_->hash).value_or(*copy_);
  }

  sql_session& session_;
  conditions asked_;
  std::optional<transaction_copy> copy_;
  std::uint32_t part_ = 0;

private:
  void note_progress() {
    if (++copies_read_ % sql_session::transactions_per_report != 0) return;
    session_.report("reading all that is stored", copies_read_,
                    storage::read_store_row(session_.source().connection()).next_transaction);
  }

  transaction_supply supply_;
  shared_view::indexes parts_;
  std::size_t next_part_ = 0;
  std::int64_t copies_read_ = 0;
};

class tx_rows : public transaction_rows {
public:
  using transaction_rows::transaction_rows;

  static transaction_supply supply(sql_session& session, const conditions& asked) {
    reader& source = session.source();
    if (asked.txid) {
      if (const view_walk* walk = session.walk_at(*asked.txid)) return {walk->copy()};
      auto copy = session.latest_hash == *asked.txid ? find_transaction(source, session.latest_id)
                                                     : std::nullopt;
      return {copy ? std::move(copy) : find_transaction(source, *asked.txid)};
    }
    auto cursor = transaction_cursor::all(
        source, {.ids = asked.ids, .way = asked.order.value_or(direction::forwards)});
    const int bounds = int{asked.ids.first > 0} + int{asked.ids.last < transaction_range{}.last};
    if (bounds + int{asked.order.has_value()} >= 2 || asked.ids.last < 1)
      return {{}, std::move(cursor)};
    return announced(session, "tx", "hash and internal_id", std::move(cursor));
  }

  void column(int number, sql_result value) override {
    enum {
      internal_id,
      hash,
      version,
      locktime,
      size_bytes,
      is_coinbase,
      fee_satoshis,
      raw,
      weight,
      virtual_size,
      hash_with_witness
    };
    const shared_view& view = copy_->view;
    if (number == internal_id) value.set(first_id());
    if (number == hash) value.set(copy_->hash);
    if (number == version) value.set(std::int64_t{view.version()});
    if (number == locktime) value.set(std::int64_t{view.locktime()});
    if (number == size_bytes) value.set(std::int64_t{std::ssize(*in_view().raw)});
    if (number == is_coinbase) value.set(std::int64_t{view.is_coinbase()});
    if (number == raw) value.set(byte_view{*in_view().raw});
    if (number == weight) value.set(weight_of(in_view().view));
    if (number == virtual_size) value.set(vbytes_of(in_view().view));
    if (number == hash_with_witness) value.set(witness_hash(in_view().view));
    if (number != fee_satoshis || view.is_coinbase()) return;
    view_walk* walk = session_.walk_at(copy_->hash);
    const auto fee = walk != nullptr ? walk->fee() : sources_.fee(view, copy_->id);
    value.set(fee);
    if (!fee) session_.notify("some fees are unknown, so they are NULL and a sum leaves them out");
  }

private:
  /// A copy that a walk has lent need not be the first.
  transaction_id first_id() {
    if (!is_lent_ || is_first_copy(session_.source(), *copy_)) return copy_->id;
    return find_transaction(session_.source(), copy_->hash).value().id;
  }

  bool is_lent_ = asked_.txid && session_.walk_at(*asked_.txid) != nullptr;
  source_finder sources_{session_.source()};
};

class inclusion_rows : public transaction_rows {
public:
  using transaction_rows::transaction_rows;

  static transaction_supply supply(sql_session& session, const conditions& asked) {
    if (asked.txid) {
      return {
          {},
          transaction_cursor::with_txid(session.source(), *asked.txid,
                                        {.ids = {0, first_mempool_id - 1}, .every_copy = true})};
    }
    const bool scans = asked.ids.first == 0 && asked.ids.last == transaction_range{}.last;
    if (scans) session.announce_scan("block_transaction", "block_internal_id and transaction_hash");
    return {.scans = scans};
  }

  void column(int number, sql_result value) override {
    enum { block_internal_id, transaction_hash, transaction_index };
    if (number == block_internal_id) value.set(block_.id);
    if (number == transaction_hash) value.set(copy_->hash);
    if (number == transaction_index) value.set(copy_->id - block_.first_transaction);
  }

private:
  bool move_on(std::optional<transaction_cursor>& cursor) override {
    const auto block = asked_.txid ? std::nullopt : session_.source().first_block_in(asked_.ids);
    if (!block) return false;
    asked_.ids.first = block->id + 1;
    transaction_range ids = block->transactions();
    if (asked_.index)
      ids = {ids.first + *asked_.index, std::min(ids.last, ids.first + *asked_.index)};
    cursor = transaction_cursor::all(session_.source(), {.ids = ids, .every_copy = true});
    return true;
  }

  shared_view::indexes wanted_parts() override {
    block_ = session_.source().place_of(copy_->id).value();
    return {0};
  }

  block_place block_;
};

class input_rows : public transaction_rows {
public:
  using transaction_rows::transaction_rows;

  static transaction_supply supply(sql_session& session, const conditions& asked) {
    reader& source = session.source();
    if (asked.txid) return any_copy(session, *asked.txid);
    return announced(
        session, "input", "transaction_hash and outpoint_transaction_hash",
        asked.outpoint_hash
            ? transaction_cursor::spending(source, *asked.outpoint_hash, asked.outpoint_index, {})
            : transaction_cursor::all(source, {}));
  }

  void column(int number, sql_result value) override {
    enum {
      transaction_hash,
      input_index,
      outpoint_transaction_hash,
      outpoint_index,
      sequence_number,
      unlocking_bytecode,
      value_satoshis,
      witness
    };
    const input_view& input = copy_->view.inputs()[part_];
    if (number == transaction_hash) value.set(copy_->hash);
    if (number == input_index) value.set(std::int64_t{part_});
    if (number == outpoint_transaction_hash) value.set(input.previous.hash);
    if (number == outpoint_index) value.set(std::int64_t{input.previous.index});
    if (number == sequence_number) value.set(std::int64_t{input.sequence});
    if (number == unlocking_bytecode) value.set(input.unlocking_bytecode);
    if (number == witness) value.set_list(witness_items(in_view().view.inputs()[part_].witness));
    if (number != value_satoshis || input.previous.is_null()) return;
    if (view_walk* walk = session_.walk_at(copy_->hash)) {
      if (const auto spent = walk->input_value(part_)) return value.set(spent);
    } else if (const auto spent = sources_.output(input.previous, copy_->id)) {
      return value.set(spent->value);
    }
    session_.notify("some inputs' values are unknown, so they are NULL and a sum leaves them out");
  }

private:
  shared_view::indexes wanted_parts() override {
    if (asked_.index || !asked_.outpoint_hash) return parts_by_index(copy_->view.inputs().size());
    return copy_->view.inputs_spending(*asked_.outpoint_hash, asked_.outpoint_index);
  }

  source_finder sources_{session_.source()};
};

class output_rows : public transaction_rows {
public:
  using transaction_rows::transaction_rows;

  static transaction_supply supply(sql_session& session, const conditions& asked) {
    reader& source = session.source();
    if (asked.txid) return any_copy(session, *asked.txid);
    // A scan is given every copy, so that it can tell of its progress while none matches.
    return announced(session, "output", output_keys,
                     reader::is_indexed(asked.outputs)
                         ? transaction_cursor::paying(source, asked.outputs)
                         : transaction_cursor::all(source, {.every_copy = true}));
  }

  void column(int number, sql_result value) override {
    constexpr int is_pegout = static_cast<int>(output_field::end);
    if (number == is_pegout) {
      return value.set(std::int64_t{kind_of_output(copy_->view, part_) == coin_kind::pegout});
    }
    output_column(number, {copy_->hash, part_}, copy_->view.outputs()[part_], value);
  }

private:
  shared_view::indexes wanted_parts() override {
    if (asked_.index) return parts_by_index(copy_->view.outputs().size());
    auto wanted = copy_->view.outputs_matching(asked_.outputs);
    if (scans() && !wanted.empty() && !is_first_copy(session_.source(), *copy_)) wanted.clear();
    return wanted;
  }
};

template <class Rows>
std::unique_ptr<row_source> open_parts(sql_session& session, const conditions& asked) {
  const bool names_its_rows = asked.txid || asked.ids.first == asked.ids.last;
  if (!names_its_rows) session.announce_missing_blocks();
  return std::make_unique<Rows>(session, asked, Rows::supply(session, asked));
}

std::vector<table_definition> stored_tables() {
  // Hidden columns are left out of `SELECT *`, whose width programs rely on.
  auto output = output_columns();
  output.push_back({"is_pegout INTEGER HIDDEN"});
  return {{"tx",
           {{"internal_id INTEGER", role::id},
            {"hash BLOB", role::txid},
            {"version INTEGER"},
            {"locktime INTEGER"},
            {"size_bytes INTEGER"},
            {"is_coinbase INTEGER"},
            {"fee_satoshis INTEGER"},
            {"raw BLOB"},
            {"weight INTEGER HIDDEN"},
            {"virtual_size INTEGER HIDDEN"},
            {"witness_hash BLOB HIDDEN"}},
           "hash",
           1,
           open_parts<tx_rows>},
          {"block_transaction",
           {{"block_internal_id INTEGER", role::block},
            {"transaction_hash BLOB", role::txid},
            {"transaction_index INTEGER", role::index}},
           "block_internal_id, transaction_index",
           1,
           open_parts<inclusion_rows>},
          {"input",
           {{"transaction_hash BLOB", role::txid},
            {"input_index INTEGER", role::index},
            {"outpoint_transaction_hash BLOB", role::outpoint_hash},
            {"outpoint_index INTEGER", role::outpoint_index},
            {"sequence_number INTEGER"},
            {"unlocking_bytecode BLOB"},
            {"value_satoshis INTEGER"},
            {"witness TEXT HIDDEN"}},
           "transaction_hash, input_index",
           2,
           open_parts<input_rows>},
          {"output", output, "transaction_hash, output_index", 2.5, open_parts<output_rows>}};
}

}  // namespace

const std::vector<table_definition>& table_definitions() {
  static const auto tables = [] {
    auto all = stored_tables();
    std::ranges::move(chain_tables(), std::back_inserter(all));
    std::ranges::move(view_tables(), std::back_inserter(all));
    return all;
  }();
  return tables;
}

}  // namespace dovetail::query

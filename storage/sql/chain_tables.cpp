// The virtual tables of a node's transactions and outputs. Each enum lists its table's columns in
// the order of `chain_tables`.

#include "storage/read/account/unspent_cursor.hpp"
#include "storage/read/maturity.hpp"
#include "storage/read/reader/work.hpp"
#include "storage/sql/output_columns.hpp"
#include "storage/sql/view_rows.hpp"
#include "storage/sql/view_walk.hpp"

namespace dovetail::query {
namespace {

/// Both tables of outputs start with the node's name, the columns of `output`, and the height.
constexpr int height_of_output = 1 + static_cast<int>(output_field::end);

void set_height(sql_result value, block_height height) {
  if (height != position::mempool) value.set(std::int64_t{height});
}

class chain_transaction_rows : public view_rows {
public:
  using view_rows::view_rows;

  void column(int number, sql_result value) override {
    enum { node_name, transaction_hash, height, timestamp, transaction_index };
    if (number == node_name) value.set(std::string_view{view_->node().name});
    if (number == transaction_hash) value.set(walk_->copy().hash);
    if (number == height) value.set(std::int64_t{walk_->at().height});
    if (number == timestamp) value.set(walk_->timestamp());
    if (number == transaction_index) value.set(walk_->at().index);
  }

private:
  void start_view() override {
    walk_.emplace(session_, *view_, asked_, view_walk::purpose::transactions);
    if (!walk_->scans_all()) return;
    session_.announce_scan("chain_transaction", "transaction_hash, height and timestamp");
  }

  bool next_in_view() override {
    ++work_done();
    return walk_->next();
  }

  std::optional<view_walk> walk_;
};

/// Each output of a walk's transactions that the conditions allow.
class walked_outputs : public view_rows {
public:
  using view_rows::view_rows;

protected:
  void start_walk(view_walk::purpose use) {
    walk_.emplace(session_, *view_, asked_, use);
    outputs_.clear();
    next_output_ = 0;
  }

  bool next_output() {
    while (next_output_ == outputs_.size()) {
      if (!walk_->next()) return false;
      outputs_ = walk_->wanted_outputs();
      next_output_ = 0;
    }
    index_ = outputs_[next_output_++];
    ++work_done();
    return true;
  }

  outpoint point() const { return {walk_->copy().hash, index_}; }
  const output_view& output() const { return walk_->copy().view.outputs()[index_]; }

  /// Returns whether it was one of the columns that both tables have.
  bool shared_column(int number, const outpoint& point, const output_view& output,
                     const position& at, sql_result value) const {
    if (number == 0) {
      value.set(std::string_view{view_->node().name});
    } else if (number < height_of_output) {
      output_column(number - 1, point, output, value);
    } else if (number == height_of_output) {
      set_height(value, at.height);
    }
    return number <= height_of_output;
  }

  std::optional<view_walk> walk_;
  std::uint32_t index_ = 0;

private:
  shared_view::indexes outputs_;
  std::size_t next_output_ = 0;
};

class chain_output_rows : public walked_outputs {
public:
  using walked_outputs::walked_outputs;

  void column(int number, sql_result value) override {
    enum { spent_by = height_of_output + 1, spent_height, is_pegout, is_spendable };
    if (shared_column(number, point(), output(), walk_->at(), value)) return;
    if (number == is_pegout) {
      value.set(std::int64_t{kind_of_output(walk_->copy().view, index_) == coin_kind::pegout});
    } else if (number == is_spendable) {
      value.set(std::int64_t{query::is_spendable(output(), walk_->at().height)});
    } else if (const auto& found = spender()) {
      number == spent_by ? value.set(found->txid) : set_height(value, found->height);
    }
  }

private:
  void start_view() override {
    start_walk(view_walk::purpose::outputs);
    whole_from_.reset();
    if (!walk_->scans_all()) return;
    session_.announce_scan("chain_output", "height, spent_by, " + std::string{output_keys});
  }

  bool next_in_view() override {
    has_sought_spender_ = false;
    return next_output();
  }

  const std::optional<spent_at>& spender() {
    if (std::exchange(has_sought_spender_, true)) return spender_;
    // An outer table's walk may have the answer from a pass.
    spender_ = session_.walk_at(walk_->copy().hash, view_->node().id)
                   ->spender(index_, asked_.reads_spender);
    // A missing block may spend what seems unspent, or what only the mempool is known to spend.
    const block_height from = std::min(walk_->at().height, view_->node().chain.tip.height + 1);
    if ((!spender_ || spender_->height == position::mempool) &&
        (!whole_from_ || from < *whole_from_)) {
      session_.require_blocks(view_->node(), {.heights = {from, position::mempool}});
      whole_from_ = from;
    }
    return spender_;
  }

  bool has_sought_spender_ = false;
  std::optional<spent_at> spender_;
  /// The blocks from this height up have been required.
  std::optional<block_height> whole_from_;
};

/// With a key, the ledger or batches of look-ups find the coins. Without one, a walk does.
class unspent_rows : public walked_outputs {
public:
  using walked_outputs::walked_outputs;

  void column(int number, sql_result value) override {
    enum { is_pegout = height_of_output + 1, is_immature, is_spendable };
    if (shared_column(number, coin_->point, coin_->output(), coin_->at, value)) return;
    if (number == is_pegout) value.set(std::int64_t{kinds_->of(*coin_) == coin_kind::pegout});
    if (number == is_spendable) value.set(std::int64_t{coin_->spendable});
    if (number != is_immature) return;
    value.set(std::int64_t{query::is_immature(kinds_->of(*coin_), coin_->at, view_->node())});
  }

private:
  void start_view() override {
    reader& source = session_.source();
    session_.require_complete(view_->node());
    kinds_.emplace(*view_);
    if (asked_.txid) {
      coins_.emplace(*view_, transaction_cursor::with_txid(source, *asked_.txid, {.view = &*view_}),
                     asked_.outputs, asked_.index);
    } else if (reader::is_indexed(asked_.outputs)) {
      coins_.emplace(*view_, asked_.outputs, asked_.index);
    } else {
      session_.announce_scan("unspent_output", output_keys);
      start_walk(view_walk::purpose::unspent_outputs);
    }
  }

  bool next_in_view() override {
    if (coins_) return (coin_ = coins_->next()) != nullptr;
    while (next_output()) {
      if (is_overlong(output()) || walk_->spender(index_, false)) continue;
      walked_ = coin::of(point(), walk_->at(), output());
      coin_ = &walked_;
      return true;
    }
    return false;
  }

  std::optional<unspent_cursor> coins_;
  std::optional<coin_kinds> kinds_;
  coin walked_;
  const coin* coin_ = nullptr;
};

std::vector<table_column> view_output_columns(std::initializer_list<table_column> from_height) {
  std::vector<table_column> columns = output_columns();
  columns.insert(columns.begin(), {"node_name TEXT", role::node});
  columns.insert(columns.end(), from_height);
  return columns;
}

}  // namespace

std::vector<table_definition> chain_tables() {
  constexpr std::string_view output_key = "node_name, transaction_hash, output_index";
  return {{"chain_transaction",
           {{"node_name TEXT", role::node},
            {"transaction_hash BLOB", role::txid},
            {"height INTEGER", role::height},
            {"timestamp INTEGER", role::timestamp},
            {"transaction_index INTEGER", role::index_in_block}},
           "node_name, transaction_hash",
           1,
           open_views<chain_transaction_rows>},
          {"chain_output",
           view_output_columns({{"height INTEGER", role::height},
                                {"spent_by BLOB", role::spender},
                                {"spent_height INTEGER"},
                                {"is_pegout INTEGER HIDDEN"},
                                {"is_spendable INTEGER HIDDEN"}}),
           output_key, 2.5, open_views<chain_output_rows>},
          {"unspent_output",
           view_output_columns({{"height INTEGER"},
                                {"is_pegout INTEGER HIDDEN"},
                                {"is_immature INTEGER HIDDEN"},
                                {"is_spendable INTEGER HIDDEN"}}),
           output_key, 2, open_views<unspent_rows>}};
}

}  // namespace dovetail::query

// The virtual tables of a node's view. Each enum lists its table's columns in the order of
// `view_tables`.

#include "messages/chain/text.hpp"
#include "storage/read/account/unspent_cursor.hpp"
#include "storage/read/fate.hpp"
#include "storage/read/maturity.hpp"
#include "storage/sql/output_columns.hpp"

namespace dovetail::query {
namespace {

/// Rows in the view of each followed node in turn, or of the one asked for.
class view_rows : public row_source {
public:
  view_rows(sql_session& session, conditions asked)
      : session_{session},
        asked_{std::move(asked)},
        nodes_{asked_.node ? std::vector{choose_node(session.source(), asked_.node)}
                           : followed_nodes(session.source())} {
    // SQLite compares the name again, and does not overlook spaces.
    if (asked_.node && nodes_.front().name != *asked_.node) {
      throw unknown_node{"no node is called " + in_quotes(*asked_.node)};
    }
  }

  bool next() override {
    while (!view_ || !next_in_view()) {
      if (next_node_ == nodes_.size()) return false;
      view_.emplace(session_.source(), nodes_[next_node_++]);
      start_view();
    }
    return true;
  }

protected:
  virtual void start_view() = 0;
  virtual bool next_in_view() = 0;

  sql_session& session_;
  conditions asked_;
  std::optional<node_view> view_;

private:
  std::vector<stored_node> nodes_;
  std::size_t next_node_ = 0;
};

class unspent_rows : public view_rows {
public:
  using view_rows::view_rows;

  void column(int number, sql_result value) override {
    enum {
      node_name,
      first_of_output,
      height = first_of_output + static_cast<int>(output_field::end),
      is_pegout,
      is_immature
    };
    if (number == node_name) {
      value.set(std::string_view{view_->node().name});
    } else if (number < height) {
      output_column(number - first_of_output, coin_->point, coin_->output(), value);
    } else if (number == is_pegout) {
      value.set(std::int64_t{kinds_->of(*coin_) == coin_kind::pegout});
    } else if (number == is_immature) {
      value.set(std::int64_t{query::is_immature(kinds_->of(*coin_), coin_->at, view_->node())});
    } else if (coin_->at.mined()) {
      value.set(std::int64_t{coin_->at.height});
    }
  }

private:
  void start_view() override {
    reader& source = session_.source();
    session_.require_complete(view_->node());
    kinds_.emplace(*view_);
    if (asked_.txid) {
      coins_.emplace(*view_, transaction_cursor::with_txid(source, *asked_.txid, {.view = &*view_}),
                     asked_.outputs, asked_.index);
      return;
    }
    if (!reader::is_indexed(asked_.outputs)) session_.announce_scan("unspent_output", output_keys);
    coins_.emplace(*view_, asked_.outputs, asked_.index);
  }

  bool next_in_view() override {
    coin_ = coins_->next();
    return coin_ != nullptr;
  }

  std::optional<unspent_cursor> coins_;
  std::optional<coin_kinds> kinds_;
  const coin* coin_ = nullptr;
};

class authchain_rows : public view_rows {
public:
  authchain_rows(sql_session& session, const conditions& asked) : view_rows{session, asked} {
    if (!asked.txid) throw bad_question{"authchain needs a txid: FROM authchain(x'...')"};
  }

  void column(int number, sql_result value) override {
    enum { node_name, migration_index, transaction_hash, is_authhead, authbase };
    if (number == node_name) value.set(std::string_view{view_->node().name});
    if (number == migration_index) value.set(step_);
    if (number == transaction_hash) value.set(current_);
    if (number == is_authhead) value.set(std::int64_t{!upcoming_});
    if (number == authbase) value.set(asked_.txid);
  }

private:
  void start_view() override {
    session_.require_complete(view_->node());
    chain_.emplace(*view_, *asked_.txid);
    step_ = -1;
    upcoming_ = true;
  }

  bool next_in_view() override {
    if (!upcoming_) return false;
    current_ = chain_->head();
    upcoming_ = chain_->next().has_value();
    return ++step_ > 0 || upcoming_ || view_->find(current_);
  }

  std::optional<authchain_cursor> chain_;
  std::int64_t step_ = 0;
  hash256 current_;
  bool upcoming_ = false;
};

class status_rows : public view_rows {
public:
  status_rows(sql_session& session, const conditions& asked) : view_rows{session, asked} {
    if (!asked.txid) throw bad_question{"transaction_status needs a transaction_hash"};
  }

  void column(int number, sql_result value) override {
    enum { node_name, transaction_hash, status, replaced_by, size_bytes, raw };
    if (number == node_name) value.set(std::string_view{view_->node().name});
    if (number == transaction_hash) value.set(asked_.txid);
    if (number == status) value.set(to_string(fate_.status));
    if (number == replaced_by) value.set(fate_.replaced_by);
    if (!fate_.copy) return;
    if (number == size_bytes) value.set(std::int64_t{std::ssize(*fate_.copy->raw)});
    if (number == raw) value.set(byte_view{*fate_.copy->raw});
  }

private:
  void start_view() override {
    session_.check_complete(view_->node());
    fate_ = fate_of(*view_, *asked_.txid);
    is_due_ = true;
  }
  bool next_in_view() override { return std::exchange(is_due_, false); }

  fate fate_;
  bool is_due_ = false;
};

template <class Rows>
std::unique_ptr<row_source> open_views(sql_session& session, const conditions& asked) {
  return std::make_unique<Rows>(session, asked);
}

}  // namespace

std::vector<table_definition> view_tables() {
  const auto output = output_columns();
  std::vector<table_column> unspent{{"node_name TEXT", role::node}};
  unspent.insert(unspent.end(), output.begin(), output.end());
  // Hidden columns are left out of `SELECT *`, whose width programs rely on.
  unspent.insert(
      unspent.end(),
      {{"height INTEGER"}, {"is_pegout INTEGER HIDDEN"}, {"is_immature INTEGER HIDDEN"}});
  return {{"unspent_output", unspent, "node_name, transaction_hash, output_index", 2,
           open_views<unspent_rows>},
          {"transaction_status",
           {{"node_name TEXT", role::node},
            {"transaction_hash BLOB", role::base},
            {"status TEXT"},
            {"replaced_by BLOB"},
            {"size_bytes INTEGER"},
            {"raw BLOB"}},
           "node_name, transaction_hash",
           1,
           open_views<status_rows>},
          {"authchain",
           {{"node_name TEXT", role::node},
            {"migration_index INTEGER"},
            {"transaction_hash BLOB"},
            {"is_authhead INTEGER"},
            {"authbase BLOB HIDDEN", role::base}},
           "node_name, authbase, migration_index",
           1,
           open_views<authchain_rows>}};
}

}  // namespace dovetail::query

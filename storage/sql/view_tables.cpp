// The virtual tables that say what a node's view makes of one txid. Each enum lists its table's
// columns in the order of `view_tables`.

#include "storage/read/fate.hpp"
#include "storage/sql/view_rows.hpp"

namespace dovetail::query {
namespace {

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

}  // namespace

std::vector<table_definition> view_tables() {
  return {{"transaction_status",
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

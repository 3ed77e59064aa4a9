#include "storage/sql/table.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "storage/core/schema.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::query {

sql_session::sql_session(sqlite3* handle, std::shared_ptr<const sql_settings> settings)
    : connection_{handle}, source_{connection_}, settings_{std::move(settings)} {
  storage::check_format(connection_);
}

void sql_session::notify(const std::string& text) {
  if (said_.insert(text).second) settings_->notify(text);
}

void sql_session::announce_scan(std::string_view table, std::string_view keys) {
  notify(fmt::format("this query scans all of {}; the index serves conditions on {}", table, keys));
}

void sql_session::check_complete(const stored_node& node) {
  if (!checked_.insert(node.id).second) return;
  if (!node.standing.current()) {
    notify(fmt::format("{} is {}, so this answer may be out of date", in_quotes(node.name),
                       to_string(node.standing)));
  }
  announce_missing_blocks(node);
}

void sql_session::require_complete(const stored_node& node) {
  // A node that has never been reached has no rows, and takes nothing from those of the others.
  const bool is_idle_spare = node.chain.tip.height < 0 && followed_nodes(source_).size() > 1;
  if (settings_->partial == partial_answers::refused && !is_idle_spare &&
      (node.standing.catching_up || !lacks_only_newest(node.chain))) {
    throw bad_question{fmt::format(
        "unspent outputs and authchains need every block, but {} {}. Wait for the sync, name a "
        "node "
        "that is complete, or first run SELECT allow_partial(1)",
        in_quotes(node.name),
        node.chain.missing().empty() ? "has not caught up"
                                     : "lacks blocks " + to_string(node.chain.missing()))};
  }
  check_complete(node);
}

void sql_session::announce_missing_blocks() {
  if (std::exchange(has_announced_missing_, true)) return;
  for (const stored_node& node : followed_nodes(source_)) {
    if (node.chain.tip.height >= 0) announce_missing_blocks(node);
  }
}

scope& sql_session::default_scope() {
  return scope_ ? *scope_ : scope_.emplace(scope::by_default(source_));
}

void sql_session::announce_missing_blocks(const stored_node& node) {
  const node_progress& extent = node.chain;
  if (extent.complete()) return;
  notify(
      fmt::format("the chain of {} is incomplete, so this answer may be wrong: missing {}",
                  in_quotes(node.name),
                  extent.tip.height < 0 ? "every block" : "blocks " + to_string(extent.missing())));
}

void sql_session::cursor_closed() {
  if (--cursors_ > 0) return;
  said_.clear();
  checked_.clear();
  scope_.reset();
  has_announced_missing_ = false;
}

void sql_result::set(std::int64_t value) { sqlite3_result_int64(target_, value); }

void sql_result::set(byte_view value) {
  // SQLite takes a null pointer for NULL, whatever the length.
  if (value.empty()) return sqlite3_result_zeroblob(target_, 0);
  sqlite3_result_blob64(target_, value.data(), value.size(), SQLITE_TRANSIENT);
}

void sql_result::set(std::string_view value) {
  sqlite3_result_text64(target_, value.empty() ? "" : value.data(), value.size(), SQLITE_TRANSIENT,
                        SQLITE_UTF8);
}

}  // namespace dovetail::query

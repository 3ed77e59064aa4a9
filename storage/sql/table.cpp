#include "storage/sql/table.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "storage/core/schema.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::query {

sql_session::sql_session(sqlite3* handle, notice_handler notify)
    : connection_{handle}, source_{connection_}, notify_{std::move(notify)} {
  storage::check_format(connection_);
}

void sql_session::notify(const std::string& text) {
  if (said_.insert(text).second) notify_(text);
}

void sql_session::check_complete(const stored_node& node) {
  if (!checked_.insert(node.id).second) return;
  if (!node.standing.current()) {
    notify(fmt::format("{} is {}, so this answer may be out of date", in_quotes(node.name),
                       to_string(node.standing)));
  }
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

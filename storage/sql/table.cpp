#include "storage/sql/table.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "storage/core/schema.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/read/headers.hpp"
#include "storage/sql/view_walk.hpp"

namespace dovetail::query {
namespace {

constexpr std::string_view partial_remedies =
    "Wait for the sync, name a node that is complete, or allow a partial answer with "
    "--allow-partial or SELECT allow_partial(1)";

/// Leaves out the top of a chain, if that is a few headers whose blocks are about to come.
block_height last_due_height(const node_progress& chain) {
  if (chain.saved.empty()) return chain.tip.height;
  const block_height top = chain.saved.ranges().back().last;
  return chain.tip.height - top <= lag_blocks_max ? top : chain.tip.height;
}

}  // namespace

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

void sql_session::announce_standing(const stored_node& node) {
  if (node.standing.current()) return;
  notify(fmt::format("{} is {}, so this answer may be out of date", in_quotes(node.name),
                     to_string(node.standing)));
}

void sql_session::check_complete(const stored_node& node) {
  if (!checked_.insert(node.id).second) return;
  announce_standing(node);
  announce_missing_blocks(node);
}

/// A node that has never been reached has no rows, and takes nothing from those of the others.
bool sql_session::is_idle_spare(const stored_node& node) {
  return node.chain.tip.height < 0 && followed_nodes(source_).size() > 1;
}

void sql_session::require_complete(const stored_node& node) {
  if (settings_->partial == partial_answers::refused && !is_idle_spare(node) &&
      (node.standing.catching_up || !lacks_only_newest(node.chain))) {
    throw bad_question{fmt::format(
        "unspent outputs and authchains need every block, but {} {}. {}", in_quotes(node.name),
        node.chain.missing().empty() ? "has not caught up"
                                     : "lacks blocks " + to_string(node.chain.missing()),
        partial_remedies)};
  }
  check_complete(node);
}

void sql_session::require_blocks(const stored_node& node, const block_span& needed) {
  if (settings_->partial == partial_answers::allowed || is_idle_spare(node)) {
    return check_complete(node);
  }
  const block_height tip = node.chain.tip.height;
  const bool passes_tip = needed.heights.last > tip;
  block_span due = needed;
  if (passes_tip) due.heights.last = last_due_height(node.chain);
  const height_set missing = due.missing(source_, node);
  const auto ends_before_tip = [&] {
    // No later block can be older than the median of the last eleven, and so than the oldest.
    constexpr block_height blocks_in_median = 11;
    if (!needed.limits_time() || tip < 0) return false;
    return std::ranges::all_of(
        headers_of(source_, node.id, {tip + 1 - blocks_in_median, tip}),
        [&](const block_header& header) { return header.timestamp >= needed.times.last; });
  };
  if (!missing.empty() ||
      (passes_tip && (tip < 0 || node.standing.is_syncing()) && !ends_before_tip())) {
    throw bad_question{
        fmt::format("this answer needs blocks that are not there: {} {}. {}", in_quotes(node.name),
                    missing.empty() ? "has not caught up" : "lacks blocks " + to_string(missing),
                    partial_remedies)};
  }
  if (passes_tip) announce_standing(node);
}

void sql_session::report(std::string_view stage, std::int64_t done, std::int64_t total) {
  // SQLite makes an interruption known only to a statement.
  connection_.integer("SELECT 1");
  if (is_watched()) settings_->report(stage, std::min(done, total), total);
}

view_walk* sql_session::walk_at(const hash256& txid, std::optional<node_id> node) const {
  const auto found = std::ranges::find_if(walks, [&](const view_walk* walk) {
    return walk->is_at(txid) && (!node || walk->node().id == *node);
  });
  return found == walks.end() ? nullptr : *found;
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

void sql_result::set_list(std::span<const byte_view> items) {
  std::string text = "[";
  for (const byte_view item : items) {
    text.append(text.size() > 1 ? ",\"" : "\"").append(to_hex(item)) += '"';
  }
  set(std::string_view{text += ']'});
}

void sql_result::set(std::string_view value) {
  sqlite3_result_text64(target_, value.empty() ? "" : value.data(), value.size(), SQLITE_TRANSIENT,
                        SQLITE_UTF8);
}

}  // namespace dovetail::query

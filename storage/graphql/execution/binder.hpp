#pragma once

#include "messages/graphql/operation.hpp"
#include "storage/graphql/execution/plan.hpp"

namespace dovetail::graphql {

/// A wanted field, tied to the model.
struct bound_field {
  enum class form { other, column, object, list, aggregate };
  form kind = form::other;
  const column* subject = nullptr;
  /// Null at the root.
  const relation* link = nullptr;
  listing rows;
  /// One for each wanted child. Those of an aggregate's `nodes` are fields of its rows.
  std::vector<bound_field> children;
};

/// Where a `_stream` subscription stands.
struct stream_cursor {
  const column* subject = nullptr;
  bool descending = false;
};
stream_cursor cursor_of(const entity& source, const wanted_field& stream);

/// Turns arguments into filters, orders and plans. It reads the nodes, so its results last only
/// as long as the snapshot. Throws `error`.
class binder {
public:
  explicit binder(row_store& store) : store_{store} {}

  bound_field bind_root(const wanted_field& field);
  /// Whether the last root would be wrong, not merely short, if a block were missing.
  bool needs_whole_chain() const { return needs_whole_chain_; }

private:
  bound_field bind_rows(const entity& source, const wanted_field& field, const relation* link,
                        const shared_filter& implied, const std::vector<sort_key>& usual_order);
  std::vector<bound_field> bind_fields(const entity& source, const wanted_field& parent);
  bound_field bind_search(const wanted_field& field);
  bound_field bind_stream(const entity& source, const wanted_field& field);

  shared_filter read_filter(const entity& source, const json& written, bool inverted);
  shared_filter read_relation(const entity& source, const relation& link, const json& written,
                              bool inverted);
  shared_filter read_comparison(const entity& source, const column& subject, std::string_view name,
                                const json& operand);
  void read_order(const entity& source, const json& written, const sort_key& stem,
                  std::vector<sort_key>& order);
  void read_distinct(const json& written, listing& list);
  std::optional<std::int64_t> read_count(const wanted_field& field, const char* name);
  [[noreturn]] void fail(const char* code, const std::string& message) const;

  row_store& store_;
  error_path path_;
  std::size_t patterns_ = 0;
  bool needs_whole_chain_ = false;
};

}  // namespace dovetail::graphql

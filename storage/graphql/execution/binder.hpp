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
  /// The nodes whose missing blocks would make the last root wrong, not merely short; nothing if
  /// it has no authchain or unspent filter.
  const std::optional<std::set<node_id>>& whole_chain_nodes() const { return whole_chain_nodes_; }
  /// The nodes that the last root is about: those that it names, or else the default scope's.
  std::set<node_id> nodes_asked() const;
  /// Names that filters compared a node's with, and that none has.
  const std::set<std::string>& unknown_nodes() const { return unknown_nodes_; }

private:
  /// Whether a filter lies under an even or an odd number of `_not`s.
  enum class polarity { plain, negated };
  using node_set = std::optional<std::set<node_id>>;

  bound_field bind_rows(const entity& source, const wanted_field& field, const relation* link,
                        const shared_filter& implied, const std::vector<sort_key>& usual_order);
  std::vector<bound_field> bind_fields(const entity& source, const wanted_field& parent);
  bound_field bind_search(const wanted_field& field);
  bound_field bind_stream(const entity& source, const wanted_field& field);

  shared_filter read_filter(const entity& source, const json& written, polarity sense);
  shared_filter read_relation(const entity& source, const relation& link, const json& written,
                              polarity sense);
  shared_filter read_negated_spend(const entity& output, const relation& link,
                                   const shared_filter& inner);
  shared_filter followed_only(const entity& source, const shared_filter& where) const;
  node_set nodes_named_in(const entity& source, const filter& where);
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
  /// These three are about the list that is being bound.
  bool needs_whole_chain_ = false;
  node_set named_;
  node_set named_in_spends_;
  node_set root_named_;
  node_set whole_chain_nodes_;
  std::set<std::string> unknown_nodes_;
};

}  // namespace dovetail::graphql

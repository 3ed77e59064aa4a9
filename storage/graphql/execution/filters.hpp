#pragma once

// Makes filters in their simplest form, so that the planner sees their keys.

#include <set>

#include "storage/graphql/execution/plan.hpp"

namespace dovetail::graphql {

shared_filter all_of(const std::vector<shared_filter>& parts);
shared_filter any_of(const std::vector<shared_filter>& parts);
shared_filter negated(const shared_filter& inner);
shared_filter compare(const column& subject, filter::form kind, std::vector<cell> values);
/// `name` is `_like`, `_ilike`, `_similar`, `_regex` or `_iregex`. Throws `error`, at `path`.
shared_filter match_pattern(const column& subject, std::string_view name, const std::string& text,
                            const error_path& path);
/// `inner` and the relation's own condition, if it has one.
shared_filter within(const relation& link, const shared_filter& inner);
shared_filter exists(const relation& link, const shared_filter& inner);

/// The nodes that a filter ties every row to; nothing if it lets through rows of any node.
std::optional<std::set<node_id>> named_nodes(const filter& where);

}  // namespace dovetail::graphql

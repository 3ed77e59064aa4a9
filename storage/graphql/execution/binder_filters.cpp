// The binder's reading of `where`.

#include <fmt/format.h>

#include "messages/graphql/limits.hpp"
#include "storage/core/schema.hpp"
#include "storage/graphql/execution/binder.hpp"
#include "storage/graphql/execution/filters.hpp"
#include "storage/graphql/execution/rows.hpp"

namespace dovetail::graphql {
namespace {

/// Nodes are few, so a filter on them is answered once and becomes a key.
std::set<node_id> passing_nodes(row_store& store, const filter& where) {
  const entity& nodes = *find_entity("node");
  std::set<node_id> ids;
  find_candidates(store, make_plan(nodes, where, {}), {}, [&](const row& node) {
    if (passes(store, where, node))
      ids.insert(static_cast<node_id>(integer_of(node.cells->front())));
    return true;
  });
  return ids;
}

shared_filter as_node_ids(row_store& store, const relation& link, const filter& inner) {
  std::vector<cell> ids;
  for (const node_id id : passing_nodes(store, inner)) ids.push_back(to_cell(id));
  return compare(*link.local.front(), filter::form::among, std::move(ids));
}

shared_filter is_set(const entity& source, std::string_view column_name) {
  return compare(*source.find_column(column_name), filter::form::among, {to_cell(true)});
}

/// This keeps the search for a short chain's tip from walking down from the longest chain's.
shared_filter below_tips(row_store& store, const entity& block, const std::set<node_id>& nodes) {
  std::int64_t top = -1;
  for (const auto& node : store.nodes()) {
    if (!nodes.contains(node.id)) continue;
    const height_set& saved = node.chain.saved;
    if (!saved.empty()) top = std::max<std::int64_t>(top, saved.ranges().back().last);
  }
  return all_of({compare(*block.find_column("height"), filter::form::at_most, {top}),
                 compare(*block.find_column("internal_id"), filter::form::less,
                         {storage::block_id_floor(top + 1)})});
}

}  // namespace

shared_filter binder::read_filter(const entity& source, const json& written, polarity sense) {
  store_.check_time();
  std::vector<shared_filter> terms;
  if (written.is_null()) return all_of(terms);
  for (const auto& [name, value] : written.get_ref<const json::object_t&>()) {
    if (value.is_null()) continue;
    const auto inside = path_.enter(name);
    if (name == "_not") {
      terms.push_back(negated(read_filter(
          source, value, sense == polarity::plain ? polarity::negated : polarity::plain)));
    } else if (name == "_and" || name == "_or") {
      std::vector<shared_filter> parts;
      for (const auto& part : value) parts.push_back(read_filter(source, part, sense));
      terms.push_back(name == "_and" ? all_of(parts) : any_of(parts));
    } else if (const auto* link = source.find_relation(name)) {
      terms.push_back(read_relation(source, *link, value, sense));
    } else {
      for (const auto& [test, operand] : value.get_ref<const json::object_t&>()) {
        const auto in_test = path_.enter(test);
        terms.push_back(read_comparison(source, *source.find_column(name), test, operand));
      }
    }
  }
  return all_of(terms);
}

shared_filter binder::read_relation(const entity& source, const relation& link, const json& written,
                                    polarity sense) {
  needs_whole_chain_ |= link.target->is_view;
  auto inner = read_filter(*link.target, written, sense);
  if (sense == polarity::negated && link.name == "spent_by")
    return read_negated_spend(source, link, inner);
  if (link.target->name == "node") {
    return inner->always() ? inner : as_node_ids(store_, link, *inner);
  }
  if (source.name != "node" && !named_nodes(*inner)) inner = followed_only(*link.target, inner);
  const auto nodes = link.name == "accepted_by" ? named_nodes(*inner) : std::nullopt;
  const bool on_own_chain = nodes && std::ranges::all_of(written.items(), [](const auto& item) {
                              return item.key().starts_with("node");
                            });
  return all_of(
      {on_own_chain ? below_tips(store_, source, *nodes) : all_of({}), exists(link, inner)});
}

// A client that negates `spent_by` means "unspent". An output that no node accepts has no spender
// either, so it has to be ruled out as well.
shared_filter binder::read_negated_spend(const entity& output, const relation& link,
                                         const shared_filter& inner) {
  needs_whole_chain_ = true;
  if (inner->always()) return negated(is_set(output, "is_unspent"));
  if (auto nodes = named_nodes(*inner)) {
    if (named_in_spends_) nodes->merge(*named_in_spends_);
    named_in_spends_ = std::move(nodes);
  }
  return any_of({exists(link, inner), negated(is_set(output, "is_accepted"))});
}

// Rule V1. The entities that it applies to have a node's id as their first column.
shared_filter binder::followed_only(const entity& source, const shared_filter& where) const {
  const auto is_followed = [](const query::stored_node& node) { return node.standing.followed; };
  if (source.find_column("is_followed") == nullptr ||
      std::ranges::all_of(store_.nodes(), is_followed)) {
    return where;
  }
  std::vector<cell> named;
  for (const node_id id : named_.value_or(std::set<node_id>{})) named.push_back(to_cell(id));
  const auto is_named = compare(source.columns.front(), filter::form::among, std::move(named));
  return all_of({where, any_of({is_set(source, "is_followed"), is_named})});
}

binder::node_set binder::nodes_named_in(const entity& source, const filter& where) {
  if (source.name == "node" && !where.always() && !where.costly)
    return passing_nodes(store_, where);
  return named_nodes(where);
}

shared_filter binder::read_comparison(const entity& source, const column& subject,
                                      std::string_view name, const json& operand) {
  using enum filter::form;
  static const std::map<std::string_view, filter::form> tests{{"_eq", among},   {"_in", among},
                                                              {"_gt", greater}, {"_gte", at_least},
                                                              {"_lt", less},    {"_lte", at_most}};
  if (operand.is_null()) {
    fail(code::validation_failed, fmt::format("unexpected null value for type {}: use _is_null",
                                              quote(name_of(subject.type))));
  }
  if (name == "_is_null") {
    const auto test = subject.nullable ? compare(subject, is_null, {}) : any_of({});
    return operand.get<bool>() ? test : negated(test);
  }
  if (name.starts_with("_n")) {
    return negated(read_comparison(source, subject, fmt::format("_{}", name.substr(2)), operand));
  }
  const auto test = tests.find(name);
  if (test == tests.end()) {
    const auto& text = operand.get_ref<const std::string&>();
    if (++patterns_ > limits::patterns || text.size() > limits::pattern_bytes) {
      fail(code::limit_exceeded, fmt::format("a query may have {} patterns of {} bytes each",
                                             limits::patterns, limits::pattern_bytes));
    }
    return match_pattern(subject, name, text, path_);
  }
  if (!subject.id_of.empty() && !subject.nullable && test->second == among) {
    // Rows are found by txid, so a filter on the id has to find the transaction first.
    const auto& link = *source.find_relation(subject.id_of);
    const auto& id = *link.target->find_column("internal_id");
    return graphql::exists(link, read_comparison(*link.target, id, name, operand));
  }
  std::vector<cell> values;
  if (name != "_in") {
    values.push_back(read_cell(operand, subject.type, path_));
  } else {
    for (const auto& item : operand) values.push_back(read_cell(item, subject.type, path_));
  }
  if (source.name == "node" && subject.name == "name" && test->second == among) {
    for (const cell& value : values) {
      const auto& text = std::get<std::string>(value);
      if (std::ranges::count(store_.nodes(), text, &query::stored_node::name) == 0)
        unknown_nodes_.insert(text);
    }
  }
  return compare(subject, test->second, std::move(values));
}

}  // namespace dovetail::graphql

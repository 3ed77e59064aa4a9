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
shared_filter as_node_ids(row_store& store, const relation& link, const filter& inner) {
  std::vector<cell> ids;
  find_candidates(store, make_plan(*link.target, inner, {}), {}, [&](const row& node) {
    if (passes(store, inner, node)) ids.push_back(link.remote.front()->value(store, node));
    return true;
  });
  return compare(*link.local.front(), filter::form::among, std::move(ids));
}

/// Without this, the tip of a short chain would be sought down from the tip of the longest.
shared_filter below_tips(row_store& store, const entity& block, const std::set<node_id>& nodes) {
  std::int64_t top = -1;
  for (const auto& node : store.nodes()) {
    if (!nodes.contains(node.id)) continue;
    const auto saved = store.source().extent(node.id).saved;
    if (!saved.empty()) top = std::max<std::int64_t>(top, saved.ranges().back().last);
  }
  return all_of({compare(*block.find_column("height"), filter::form::at_most, {top}),
                 compare(*block.find_column("internal_id"), filter::form::less,
                         {storage::block_id_floor(top + 1)})});
}

}  // namespace

shared_filter binder::read_filter(const entity& source, const json& written, bool inverted) {
  store_.check_time();
  std::vector<shared_filter> terms;
  if (written.is_null()) return all_of(terms);
  for (const auto& [name, value] : written.get_ref<const json::object_t&>()) {
    if (value.is_null()) continue;
    const auto inside = path_.enter(name);
    if (name == "_not") {
      terms.push_back(negated(read_filter(source, value, !inverted)));
    } else if (name == "_and" || name == "_or") {
      std::vector<shared_filter> parts;
      for (const auto& part : value) parts.push_back(read_filter(source, part, inverted));
      terms.push_back(name == "_and" ? all_of(parts) : any_of(parts));
    } else if (const auto* link = source.find_relation(name)) {
      terms.push_back(read_relation(source, *link, value, inverted));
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
                                    bool inverted) {
  needs_whole_chain_ |= link.target->is_view || (inverted && link.name == "spent_by");
  const auto inner = read_filter(*link.target, written, inverted);
  if (link.target->name == "node") return as_node_ids(store_, link, *inner);
  const auto nodes = link.name == "accepted_by" ? named_nodes(*inner) : std::nullopt;
  const bool on_own_chain = nodes && std::ranges::all_of(written.items(), [](const auto& item) {
                              return item.key().starts_with("node");
                            });
  return all_of(
      {on_own_chain ? below_tips(store_, source, *nodes) : all_of({}), exists(link, inner)});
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
    // Rows are filed under their transaction, so its id is a key only by way of it.
    const auto& link = *source.find_relation(subject.id_of);
    const auto& id = *link.target->find_column("internal_id");
    return graphql::exists(link, read_comparison(*link.target, id, name, operand));
  }
  std::vector<cell> values;
  if (name != "_in")
    return compare(subject, test->second, {read_cell(operand, subject.type, path_)});
  for (const auto& item : operand) values.push_back(read_cell(item, subject.type, path_));
  return compare(subject, among, std::move(values));
}

}  // namespace dovetail::graphql

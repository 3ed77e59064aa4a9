#include "messages/graphql/operation.hpp"

#include <fmt/format.h>

#include <set>

#include "messages/graphql/limits.hpp"
#include "messages/graphql/parser.hpp"
#include "messages/graphql/validation.hpp"
#include "messages/graphql/values.hpp"

namespace dovetail::graphql {
namespace {

/// The fields written under one response key.
using field_group = std::vector<const selection*>;

/// Expands fragments, counting as it goes: a few lines of them can stand for billions of fields.
class expander {
public:
  /// Without `variables` nothing is skipped, as the rules for merging require.
  expander(const type_system& schema, const document& query, variable_values* variables)
      : schema_{schema}, query_{query}, variables_{variables} {}

  std::vector<wanted_field> expand(const definition& operation) {
    const selection root{.children = operation.children};
    return expand({&root}, schema_.root(operation.kind), 0);
  }

  std::size_t size_bytes() const { return size_bytes_; }

private:
  struct gathered {
    std::vector<field_group> groups;
    std::map<std::string_view, std::size_t> group_of;
    std::set<std::string_view> fragments;
  };

  std::vector<wanted_field> expand(const field_group& parents, const named_type& type, int depth) {
    if (depth > limits::depth) {
      throw error{code::limit_exceeded,
                  fmt::format("the query is nested more than {} deep", limits::depth)};
    }
    gathered all;
    for (const auto* parent : parents) gather(parent->children, all);
    std::vector<wanted_field> fields;
    for (const auto& group : all.groups) {
      const auto& first = *group.front();
      check_mergeable(group);
      wanted_field field{first.key, schema_.field(type, first.name)};
      if (variables_)
        field.arguments = variables_->arguments(first.arguments, field.type->arguments);
      if (!first.children.empty()) {
        field.children = expand(group, schema_.at(field.type->type), depth + 1);
      }
      size_bytes_ += sizeof field + field.key.size();
      if (size_bytes_ > limits::request_bytes) {
        throw error{code::limit_exceeded,
                    "the query's aliases are too long to be repeated so often"};
      }
      fields.push_back(std::move(field));
    }
    return fields;
  }

  void gather(const std::vector<selection>& selections, gathered& all) {
    for (const auto& selected : selections) {
      if (++selections_ > limits::selections) {
        throw error{code::limit_exceeded,
                    fmt::format("the query selects more than {} fields", limits::selections)};
      }
      if (skipped(selected)) continue;
      if (selected.kind == selection::form::inline_fragment) {
        gather(selected.children, all);
      } else if (selected.kind == selection::form::field) {
        const auto [entry, is_new] = all.group_of.emplace(selected.key, all.groups.size());
        if (is_new) all.groups.emplace_back();
        all.groups[entry->second].push_back(&selected);
      } else if (all.fragments.insert(selected.name).second) {
        gather(query_.fragment(selected.name)->children, all);
      }
    }
  }

  bool skipped(const selection& selected) const {
    static const std::vector<member_type> condition{{"if", "Boolean!"}};
    return variables_ && std::ranges::any_of(selected.directives, [&](const directive& used) {
             return variables_->arguments(used.arguments, condition)["if"] == (used.name == "skip");
           });
  }

  bool same_literal(const literal& left, const literal& right) {
    if (left.kind != right.kind || left.text != right.text) return false;
    if (left.items.size() != right.items.size()) return false;
    const bool by_name = left.kind == literal::form::object;
    for (std::size_t i = 0; i < left.items.size(); ++i) {
      comparisons_ += by_name ? right.items.size() : 1;
      if (comparisons_ > limits::argument_values) {
        throw error{code::limit_exceeded,
                    "the query repeats fields with large arguments too often"};
      }
      const auto* other = by_name ? right.find(left.items[i].key) : &right.items[i];
      if (other == nullptr || !same_literal(left.items[i], *other)) return false;
    }
    return true;
  }

  void check_mergeable(const field_group& group) {
    const auto& first = *group.front();
    for (const auto* other : std::span{group}.subspan(1)) {
      if (other->name != first.name || !same_literal(other->arguments, first.arguments)) {
        throw error{code::validation_failed,
                    fmt::format("{} stands for different fields or arguments: give one an alias",
                                quote(first.key))};
      }
    }
  }

  const type_system& schema_;
  const document& query_;
  variable_values* variables_;
  std::size_t selections_ = 0;
  std::size_t comparisons_ = 0;
  std::size_t size_bytes_ = 0;
};

/// Each of these lists leads from a type to more types, so nesting them multiplies the answer.
void check_introspection_depth(const std::vector<wanted_field>& fields, int lists) {
  static const std::set<std::string_view> multiplying{"fields", "inputFields", "interfaces",
                                                      "possibleTypes"};
  for (const auto& field : fields) {
    const int nested = lists + (multiplying.contains(field.name()) ? 1 : 0);
    if (nested >= 3) throw error{code::validation_failed, "introspection is nested too deeply"};
    check_introspection_depth(field.children, nested);
  }
}

void check_subscription_root(const std::vector<wanted_field>& fields) {
  if (fields.size() != 1 || fields.front().name().starts_with("__")) {
    throw error{code::validation_failed, "subscriptions must select one top level field"};
  }
}

const definition& chosen_operation(const document& query, std::string_view name) {
  if (name.empty()) {
    if (query.operations.size() == 1) return query.operations.front();
    throw error{code::validation_failed, "the query has several operations: give operationName"};
  }
  const auto found = std::ranges::find(query.operations, name, &definition::name);
  if (found != query.operations.end()) return *found;
  throw error{code::validation_failed, "the query has no operation named " + quote(name)};
}

}  // namespace

const json& wanted_field::argument(const char* name) const {
  static const json absent;
  const auto found = arguments.find(name);
  return found == arguments.end() ? absent : *found;
}

document checked_document(const type_system& schema, std::string_view query) {
  auto parsed_query = parse(query);
  validate(schema, parsed_query);
  expander unconditional{schema, parsed_query, nullptr};
  for (const auto& each : parsed_query.operations) {
    const auto fields = unconditional.expand(each);
    check_introspection_depth(fields, 0);
    if (each.kind == definition_kind::subscription) check_subscription_root(fields);
  }
  return parsed_query;
}

operation resolve_operation(const type_system& schema, const document& checked,
                            std::string_view name, const json& variables) {
  const auto& chosen = chosen_operation(checked, name);
  variable_values values{schema, chosen, variables};
  expander conditional{schema, checked, &values};
  operation result{chosen.kind, conditional.expand(chosen)};
  result.size_bytes = conditional.size_bytes() + values.size_bytes();
  if (result.kind == definition_kind::subscription) check_subscription_root(result.fields);
  return result;
}

}  // namespace dovetail::graphql

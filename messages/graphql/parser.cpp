#include "messages/graphql/parser.hpp"

#include <tao/pegtl/contrib/parse_tree.hpp>

#include "messages/graphql/grammar.hpp"
#include "messages/graphql/strings.hpp"

namespace dovetail::graphql {
namespace {

namespace g = grammar;
namespace tree = tao::pegtl::parse_tree;

/// Like PEGTL's own node, but without the line and column that it would count for each.
struct parsed {
  std::string_view rule;
  std::string_view text;
  std::vector<std::unique_ptr<parsed>> children;

  template <typename wanted>
  bool is() const {
    return rule == tao::pegtl::demangle<wanted>();
  }
  std::string first_name() const { return std::string{children.front()->text}; }

  template <typename matched>
  void start(const g::input& in) {
    rule = tao::pegtl::demangle<matched>();
    text = {in.current(), in.current()};
  }
  template <typename>
  void success(const g::input& in) {
    text = {text.data(), in.current()};
  }
  template <typename>
  void failure(const g::input&) {}
  void emplace_back(std::unique_ptr<parsed>&& child) { children.push_back(std::move(child)); }
};

template <typename rule>
using kept = tree::selector<
    rule, tree::store_content::on<
              g::name, g::floating, g::integer, g::line_string, g::block_string, g::variable,
              g::member, g::list, g::object, g::arguments, g::annotation, g::field, g::condition,
              g::spread, g::inline_fragment, g::selection_set, g::bang, g::type, g::fallback,
              g::declaration, g::operation_kind, g::operation, g::fragment>>;

literal read_literal(const parsed& node) {
  using enum literal::form;
  if (node.is<g::member>()) {
    auto value = read_literal(*node.children.back());
    value.key = node.first_name();
    return value;
  }
  if (node.is<g::variable>()) return {.kind = variable, .text = node.first_name()};
  if (node.is<g::integer>()) return {.kind = integer, .text = std::string{node.text}};
  if (node.is<g::floating>()) return {.kind = floating, .text = std::string{node.text}};
  if (node.is<g::line_string>()) return {.kind = string, .text = line_string_value(node.text)};
  if (node.is<g::block_string>()) return {.kind = string, .text = block_string_value(node.text)};
  if (node.is<g::name>()) {
    if (node.text == "null") return {};
    const bool truth = node.text == "true" || node.text == "false";
    return {.kind = truth ? boolean : enumeration, .text = std::string{node.text}};
  }
  literal container{node.is<g::list>() ? list : object};
  for (const auto& child : node.children) container.items.push_back(read_literal(*child));
  return container;
}

directive read_directive(const parsed& node) {
  directive result{node.first_name()};
  if (node.children.size() > 1) result.arguments = read_literal(*node.children.back());
  return result;
}

std::vector<selection> read_selections(const parsed& set) {
  std::vector<selection> selections;
  for (const auto& node : set.children) {
    auto& next = selections.emplace_back();
    if (node->is<g::spread>()) next.kind = selection::form::spread;
    if (node->is<g::inline_fragment>()) next.kind = selection::form::inline_fragment;
    for (const auto& part : node->children) {
      if (part->is<g::name>()) next.name = part->text;
      if (next.key.empty()) next.key = next.name;
      if (part->is<g::condition>()) next.name = part->first_name();
      if (part->is<g::arguments>()) next.arguments = read_literal(*part);
      if (part->is<g::annotation>()) next.directives.push_back(read_directive(*part));
      if (part->is<g::selection_set>()) next.children = read_selections(*part);
    }
  }
  return selections;
}

std::string read_type(const parsed& node) {
  const auto& inner = *node.children.front();
  const auto text = inner.is<g::name>() ? node.first_name() : "[" + read_type(inner) + "]";
  return text + (node.children.back()->is<g::bang>() ? "!" : "");
}

bool holds_variable(const literal& value) {
  return value.kind == literal::form::variable || std::ranges::any_of(value.items, holds_variable);
}

variable_definition read_declaration(const parsed& node) {
  variable_definition result;
  for (const auto& part : node.children) {
    if (part->is<g::variable>()) result.name = part->first_name();
    if (part->is<g::type>()) result.type = read_type(*part);
    if (part->is<g::fallback>()) result.fallback = read_literal(*part->children.front());
    if (part->is<g::annotation>()) result.directives.push_back(read_directive(*part));
  }
  if (result.fallback && holds_variable(*result.fallback)) {
    throw error{code::validation_failed,
                fmt::format("the default of variable {} uses a variable", quote(result.name))};
  }
  return result;
}

definition read_definition(const parsed& node) {
  definition result;
  if (node.is<g::fragment>()) result.kind = definition_kind::fragment;
  for (const auto& part : node.children) {
    if (part->is<g::operation_kind>() && part->text != "query") {
      result.kind =
          part->text == "mutation" ? definition_kind::mutation : definition_kind::subscription;
    }
    if (part->is<g::name>()) result.name = part->text;
    if (part->is<g::condition>()) result.type_condition = part->first_name();
    if (part->is<g::declaration>()) result.variables.push_back(read_declaration(*part));
    if (part->is<g::annotation>()) result.directives.push_back(read_directive(*part));
    if (part->is<g::selection_set>()) result.children = read_selections(*part);
  }
  return result;
}

}  // namespace

document parse(std::string_view text) {
  if (text.size() > limits::request_bytes) {
    throw error{code::limit_exceeded,
                fmt::format("the query is longer than {} bytes", limits::request_bytes)};
  }
  g::input source{text};
  const auto root = tree::parse<g::whole_document, parsed, kept>(source);
  if (root->children.size() > limits::definitions) {
    throw error{code::limit_exceeded, fmt::format("the query has more than {} operations and "
                                                  "fragments",
                                                  limits::definitions)};
  }
  document result;
  for (const auto& node : root->children) {
    (node->is<g::fragment>() ? result.fragments : result.operations)
        .push_back(read_definition(*node));
  }
  if (result.operations.empty()) throw error{code::validation_failed, "the query has no operation"};
  return result;
}

}  // namespace dovetail::graphql

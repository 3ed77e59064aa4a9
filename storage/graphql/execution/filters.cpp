#include "storage/graphql/execution/filters.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

namespace dovetail::graphql {
namespace {

shared_filter share_filter(filter made) { return std::make_shared<const filter>(std::move(made)); }

shared_filter joined(filter::form kind, const std::vector<shared_filter>& parts) {
  filter result{kind};
  for (const auto& part : parts) {
    if (kind == filter::form::all ? part->never() : part->always()) return part;
    if (part->kind == kind) {
      result.parts.insert(result.parts.end(), part->parts.begin(), part->parts.end());
    } else {
      result.parts.push_back(part);
    }
    result.costly |= part->costly;
  }
  if (result.parts.size() == 1) return result.parts.front();
  std::ranges::stable_partition(result.parts, [](const auto& part) { return !part->costly; });
  return share_filter(std::move(result));
}

/// SQL's LIKE, or with `operators` its SIMILAR TO, as a regular expression.
std::string from_sql_pattern(std::string_view text, bool operators) {
  std::string regex = "^(?:";
  bool in_class = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') {
      // One at the very end stays, and makes the pattern invalid as it is in SQL.
      regex += ++i < text.size() ? RE2::QuoteMeta({&text[i], 1}) : "\\";
    } else if (in_class ||
               (operators && std::string_view{"|*+?{}(),["}.find(letter) != text.npos)) {
      regex += letter;
      in_class = in_class ? letter != ']' : letter == '[';
    } else if (letter == '%' || letter == '_') {
      regex += letter == '%' ? ".*" : ".";
    } else {
      regex += RE2::QuoteMeta({&text[i], 1});
    }
  }
  return regex + ")$";
}

}  // namespace

shared_filter all_of(const std::vector<shared_filter>& parts) {
  return joined(filter::form::all, parts);
}

shared_filter any_of(const std::vector<shared_filter>& parts) {
  return joined(filter::form::any, parts);
}

shared_filter negated(const shared_filter& inner) {
  if (inner->always()) return any_of({});
  if (inner->never()) return all_of({});
  if (inner->kind == filter::form::negation) return inner->parts.front();
  return share_filter({.kind = filter::form::negation, .parts = {inner}, .costly = inner->costly});
}

shared_filter compare(const column& subject, filter::form kind, std::vector<cell> values) {
  if (values.empty() && kind != filter::form::is_null) return any_of({});
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return share_filter({.kind = kind,
                       .subject = &subject,
                       .values = std::move(values),
                       .costly = subject.role != column_role::stored});
}

shared_filter match_pattern(const column& subject, std::string_view name, const std::string& text,
                            const error_path& path) {
  RE2::Options options{RE2::Quiet};
  options.set_case_sensitive(!name.starts_with("_i"));
  options.set_dot_nl(true);
  options.set_never_capture(true);
  options.set_max_mem(512 << 10);
  auto pattern = std::make_shared<const RE2>(
      name.ends_with("regex") ? text : from_sql_pattern(text, name == "_similar"), options);
  if (!pattern->ok()) {
    throw error{code::data_exception,
                fmt::format("{} is not a valid pattern: {}", quote(text), pattern->error()),
                path.text()};
  }
  return share_filter({.kind = filter::form::matches,
                       .subject = &subject,
                       .pattern = std::move(pattern),
                       .costly = subject.role != column_role::stored});
}

shared_filter within(const relation& link, const shared_filter& inner) {
  if (!link.only) return inner;
  const auto& subject = *link.target->find_column(link.only->first);
  return all_of({inner, compare(subject, filter::form::among, {link.only->second})});
}

shared_filter exists(const relation& link, const shared_filter& inner) {
  const auto whole = within(link, inner);
  if (whole->never()) return any_of({});
  return share_filter({.kind = filter::form::exists,
                       .parts = {whole},
                       .link = &link,
                       .forwards = make_plan(*link.target, *whole, link.remote),
                       .backwards = make_plan(*link.target, *whole, {}),
                       .costly = true});
}

std::optional<std::set<node_id>> named_nodes(const filter& where) {
  using enum filter::form;
  std::optional<std::set<node_id>> nodes;
  if (where.never() || (where.kind == among && where.subject->name == "node_internal_id")) {
    nodes.emplace();
    for (const auto& id : where.values) nodes->insert(static_cast<node_id>(integer_of(id)));
  }
  if (where.kind == negation) return nodes;
  for (const auto& part : where.parts) {
    auto named = named_nodes(*part);
    if (!named && where.kind == any) return {};
    if (named && !nodes) nodes.emplace();
    if (named) nodes->merge(*named);
  }
  return nodes;
}

}  // namespace dovetail::graphql

#include "tools/cli/sql_parameters.hpp"

#include <fmt/format.h>

#include <charconv>

#include "messages/chain/text.hpp"
#include "storage/answers/typed.hpp"
#include "tools/cli/command.hpp"

namespace dovetail::cli {
namespace {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size()) return {};
  return number;
}

query::query_options::parameter parameter_value(std::string_view name, std::string_view text) {
  const auto refuse = [&](std::string_view expected) {
    return usage_error{fmt::format(R"({} is not {}. If it is text, write --param "{}='...'")",
                                   in_quotes(text), expected, printable(name))};
  };
  if (text.size() >= 2 && text.starts_with('\'') && text.ends_with('\'')) {
    return std::string{text.substr(1, text.size() - 2)};
  }
  const std::string lower = to_lower(text);
  if (lower == "null") return {};
  if (query::read_hash(text) || lower.starts_with("0x") || lower.starts_with("\\x") ||
      lower.starts_with("x'")) {
    if (auto data = from_hex(query::bare_hex(text))) return std::move(*data);
    throw refuse("pairs of hex digits");
  }
  // SQLite sorts text after every number, so a mistyped height would silently match all or nothing.
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789,._ ") != digits.npos) {
    return std::string{text};
  }
  if (const auto integer = whole_text_as<std::int64_t>(text)) return *integer;
  if (const auto real = whole_text_as<double>(text); real && text.find('.') != text.npos) {
    return *real;
  }
  if (const auto grouped = query::read_height(text)) return std::int64_t{*grouped};
  throw refuse("a number that SQL can hold");
}

}  // namespace

std::map<std::string, query::query_options::parameter> read_parameters(
    const std::vector<std::string>& given) {
  std::map<std::string, query::query_options::parameter> parameters;
  for (const std::string_view pair : given) {
    const std::size_t sign = pair.find('=');
    std::string_view name = trim(pair.substr(0, sign));
    if (name.find_first_of(":@$") == 0) name.remove_prefix(1);
    if (sign == pair.npos || name.empty()) {
      throw usage_error{fmt::format("--param takes NAME=VALUE, not {}", in_quotes(pair))};
    }
    if (!parameters.emplace(name, parameter_value(name, trim(pair.substr(sign + 1)))).second) {
      throw usage_error{fmt::format("the parameter {} is given twice", in_quotes(name))};
    }
  }
  return parameters;
}

}  // namespace dovetail::cli

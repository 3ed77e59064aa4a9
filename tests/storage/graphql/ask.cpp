#include "tests/storage/graphql/ask.hpp"

#include <fmt/format.h>

namespace dovetail::test {

json ask(query_fixture& store, const std::string& text, const json& variables,
         const graphql::execution_options& options) {
  try {
    auto asked = graphql::prepare({{"query", text}, {"variables", variables}});
    return json::parse(graphql::execute(store.source, asked, options).text);
  } catch (const graphql::error& failure) {
    return json::parse(failure.response());
  }
}

std::string flattened(const json& value, std::string_view separator) {
  if (value.is_null()) return "NULL";
  if (value.is_string()) {
    const auto text = value.get<std::string>();
    return text.starts_with("\\x") ? text.substr(2) : text;
  }
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value) {
    if (!item.is_structured() || !item.empty()) parts.push_back(flattened(item, separator));
  }
  return fmt::to_string(fmt::join(parts, separator));
}

std::string values(query_fixture& store, const std::string& text, const json& variables) {
  const auto response = ask(store, text, variables);
  REQUIRE_MESSAGE(response.contains("data"), response.dump());
  return flattened(response["data"]);
}

std::string code_of(const json& response) {
  return response.contains("errors") ? response["errors"][0]["extensions"]["code"] : "none";
}

std::string bytea(byte_view data) { return R"("\\x)" + to_hex(data) + '"'; }
std::string bytea(const hash256& hash) { return bytea(hash.display()); }

}  // namespace dovetail::test

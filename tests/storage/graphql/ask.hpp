#pragma once

#include "storage/graphql/executor.hpp"
#include "storage/graphql/request.hpp"
#include "tests/storage/query/fixture.hpp"

namespace dovetail::test {

/// The whole response, errors included.
json ask(query_fixture& store, const std::string& text, const json& variables = {},
         const graphql::execution_options& options = {});

/// Every scalar of the answer in order, with spaces between: `\x` is left off bytes.
std::string values(query_fixture& store, const std::string& text, const json& variables = {});
std::string flattened(const json& value, std::string_view separator = " ");

/// The code of the response's error, or "none".
std::string code_of(const json& response);

/// As a GraphQL string.
std::string bytea(byte_view data);
std::string bytea(const hash256& hash);

}  // namespace dovetail::test

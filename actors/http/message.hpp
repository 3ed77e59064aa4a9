#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "messages/graphql/error.hpp"

namespace dovetail::http {

struct request {
  std::string method;
  std::string target;
  std::string origin;
  /// `Access-Control-Request-Headers`.
  std::string requested_headers;
  std::string body;

  std::string_view path() const { return std::string_view{target}.substr(0, target.find('?')); }
  /// From the query string, decoded.
  std::optional<std::string> parameter(std::string_view name) const;
};

struct response {
  unsigned status = 200;
  std::string body;
  std::string content_type = "application/json; charset=utf-8";
  std::vector<std::pair<std::string, std::string>> headers;
};

/// Every refusal has GraphQL's shape, so that any client can show it.
response refusal(unsigned status, const char* code, const std::string& message);

using responder = std::function<void(response)>;

}  // namespace dovetail::http

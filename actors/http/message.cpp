#include "actors/http/message.hpp"

#include "messages/chain/bytes.hpp"

namespace dovetail::http {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' ? from_hex(text.substr(i + 1, 2)) : std::nullopt;
    if (byte && !byte->empty()) {
      decoded += static_cast<char>(byte->front());
      i += 2;
    } else {
      decoded += text[i] == '+' ? ' ' : text[i];
    }
  }
  return decoded;
}

}  // namespace

std::optional<std::string> request::parameter(std::string_view name) const {
  for (auto start = target.find('?'); start != target.npos; start = target.find('&', start + 1)) {
    const auto rest = std::string_view{target}.substr(start + 1);
    const auto pair = rest.substr(0, rest.find('&'));
    if (pair.starts_with(name) && pair.substr(name.size()).starts_with('=')) {
      return percent_decoded(pair.substr(name.size() + 1));
    }
  }
  return {};
}

response refusal(unsigned status, const char* code, const std::string& message) {
  return {status, graphql::error{code, message}.response()};
}

}  // namespace dovetail::http

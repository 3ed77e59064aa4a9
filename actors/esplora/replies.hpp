#pragma once

#include "actors/esplora/routes.hpp"
#include "actors/net/port.hpp"

namespace dovetail::esplora {

inline constexpr const char* text_type = "text/plain; charset=utf-8";

inline net::response refused(unsigned status, std::string text) {
  net::response reply{status, std::move(text), text_type};
  if (status == 503) reply.headers.emplace_back("Retry-After", "5");
  return reply;
}

inline net::response refused(const refusal& why) { return refused(why.status(), why.what()); }

/// Some clients compare the content type as text, so it is exactly Esplora's.
inline const char* content_type_of(std::string_view type) {
  if (type == "bytes") return "application/octet-stream";
  return type.starts_with("text:") ? "text/plain" : "application/json";
}

}  // namespace dovetail::esplora

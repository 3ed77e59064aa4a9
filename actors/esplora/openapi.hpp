#pragma once

#include <nlohmann/json.hpp>

namespace dovetail::esplora {

inline constexpr std::string_view openapi_path = "/v1/openapi.json";

/// OpenAPI 3.1 for the Esplora routes, `/v1/payments` and `/v1/wallet`.
const std::string& openapi_text();

/// The JSON Schema for a type in the notation of `schemas.cpp`.
nlohmann::json schema_of(std::string_view type);
/// Every type that has a name.
nlohmann::json named_schemas();

}  // namespace dovetail::esplora

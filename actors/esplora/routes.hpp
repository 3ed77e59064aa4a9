#pragma once

// The one list of routes, from which requests are matched and the OpenAPI description is made.

#include <variant>

#include "storage/esplora/answers.hpp"

namespace dovetail::esplora {

using store_action = void (*)(answer&);

/// What another actor answers.
enum class node_action {
  broadcast,
  broadcast_package,
  mempool,
  mempool_blocks,
  fee_estimates,
  recommended_fees,
  precise_fees,
};

struct route {
  /// Below `/api`, with parameters in braces.
  std::string path;
  std::variant<store_action, node_action> action;
  /// A type of `schemas.cpp`, after "text:" if the answer is plain text; or else "bytes".
  std::string_view gives;
  std::string_view summary;
  /// The names that it takes in the query string.
  std::vector<std::string_view> query;
  /// The type of its body, which makes it a POST.
  std::string_view body;
  /// The block's hash in the path fixes the answer, so no reorganisation can change it.
  bool is_fixed = false;

  std::string_view method() const { return body.empty() ? "GET" : "POST"; }
};

const std::vector<route>& all_routes();

/// The parts between slashes, less any that are empty.
std::vector<std::string_view> path_parts(std::string_view path);

struct route_match {
  const route* found = nullptr;
  /// The names of the path's parameters, and their values as they were sent.
  std::vector<std::pair<std::string_view, std::string_view>> parameters;
};
route_match match_route(std::string_view method, std::span<const std::string_view> parts);

}  // namespace dovetail::esplora

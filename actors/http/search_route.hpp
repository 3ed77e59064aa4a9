#pragma once

#include "actors/http/graphql_route.hpp"

namespace dovetail::http {

/// The status page's search: `q` is a height, a hash or an address, and `node` whose view counts.
void serve_search(const request& asked, const responder& respond, query_desk& desk,
                  std::shared_ptr<const std::vector<network>> networks, instant now);

}  // namespace dovetail::http

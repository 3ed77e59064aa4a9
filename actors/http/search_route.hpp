#pragma once

#include "actors/http/query_pool.hpp"

namespace dovetail::http {

/// The status page's search: `q` is a height, a hash or an address, and `node` whose view counts.
/// `networks` must outlive `pool`.
void serve_search(const request& asked, const responder& respond, query_pool& pool,
                  const std::vector<network>& networks);

}  // namespace dovetail::http

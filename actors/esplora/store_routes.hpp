#pragma once

#include "actors/esplora/replies.hpp"
#include "actors/http/responses.hpp"
#include "actors/http/timers.hpp"
#include "actors/serve/desk.hpp"
#include "actors/shell/recent_map.hpp"

namespace dovetail::esplora {

/// One network's routes that read the store.
///
/// 1. A request waits up to `limits::arrival_time` for blocks whose headers have just come, so that
///    no client sees a reorganisation half done. It waits as long for an unmined parent.
/// 2. It remembers where each client's recent pages of history ended, and so can refuse a next page
///    that would skip transactions which have moved since.
class store_routes {
public:
  store_routes(serve::desk& desk, http::timers& later, std::function<wall_time()> clock)
      : desk_{desk}, later_{later}, clock_{std::move(clock)} {}

  /// The node's history is complete now, so blocks that it comes to lack are on their way.
  void note_complete(instant now) { last_complete_ = now; }
  void serve(store_action action, question asked, const http::call& from, instant now);

private:
  static constexpr std::size_t page_ends_max = 50'000;
  static constexpr duration page_end_time = 10min;

  struct read;
  /// The client's address, its first script, and the txid.
  using page_key = std::tuple<serve::address_id, hash256, hash256>;

  void submit(read next, const http::call& from, instant now);
  void finish(read& back, const serve::read_end& end, const http::call& from, turn& current);

  serve::desk& desk_;
  http::timers& later_;
  std::function<wall_time()> clock_;
  std::shared_ptr<block_memo> blocks_ = std::make_shared<block_memo>();
  std::optional<instant> last_complete_;
  recent_map<page_key, std::pair<page_end, instant>> page_ends_{page_ends_max};
};

}  // namespace dovetail::esplora

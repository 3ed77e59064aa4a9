#pragma once

#include "actors/http/responses.hpp"
#include "actors/http/timers.hpp"
#include "actors/serve/desk.hpp"
#include "storage/answers/answers.hpp"

namespace dovetail::http {

/// One of the page's own files, which hold nothing of the store.
std::optional<response> page_file(std::string_view path);

/// What the explorer page's scripts ask under `/page/`.
class page_routes {
public:
  /// The length of a page of any list.
  static constexpr std::size_t listed_max = 25;

  page_routes(serve::desk& desk, timers& later, std::vector<network> networks)
      : desk_{&desk},
        later_{&later},
        networks_{std::make_shared<const std::vector<network>>(std::move(networks))} {}

  /// So that an answer meant for an earlier life of the actor matches nothing.
  void begin(std::int32_t incarnation) { next_ = request_id::first(incarnation); }

  /// False if the path is not one of the page's.
  bool serve(const call& from, const sync_status& status, turn& current);
  void finish(const msg::mempool_measured& measured, instant now);

private:
  using store_question = std::function<query::json(query::reader&, const query::context&)>;

  void read(const call& from, store_question ask);
  response status_page(const sync_status& status) const;
  void measure_mempool(const call& from, const sync_status& status, turn& current);

  serve::desk* desk_;
  timers* later_;
  std::shared_ptr<const std::vector<network>> networks_;
  request_id next_ = request_id::first();
  std::map<request_id, call> awaiting_rates_;
};

}  // namespace dovetail::http

#pragma once

#include "actors/http/fee_waits.hpp"
#include "actors/http/responses.hpp"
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

  page_routes(serve::desk& desk, fee_waits& fees, std::vector<network> networks)
      : desk_{&desk},
        fees_{&fees},
        networks_{std::make_shared<const std::vector<network>>(std::move(networks))} {}

  /// False if the path is not one of the page's.
  bool serve(const call& from, const sync_status& status, turn& current);

private:
  using store_question = std::function<query::json(query::reader&, const query::context&)>;

  void read(const call& from, store_question ask);
  response status_page(const sync_status& status) const;
  static response mempool_page(const msg::mempool_measured& measured);
  void measure_mempool(const call& from, const sync_status& status, turn& current);

  serve::desk* desk_;
  fee_waits* fees_;
  std::shared_ptr<const std::vector<network>> networks_;
};

}  // namespace dovetail::http

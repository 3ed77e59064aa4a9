#include "actors/webhook/http_courier.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <atomic>

#include "actors/webhook/signing.hpp"
#include "config/error.hpp"
#include "messages/chain/text.hpp"
#include "storage/payments/request.hpp"
#include "storage/wallet/placing.hpp"

namespace dovetail::webhooks {
namespace {

/// Keeps its connection open between events. It follows no redirect and takes no proxy from the
/// environment, so an event goes only where the configuration says.
class http_courier final : public courier {
public:
  http_courier(const config::webhook_settings& hook, std::vector<bytes> keys)
      : keys_{std::move(keys)} {
    set(CURLOPT_URL, hook.url.c_str());
    set(CURLOPT_PROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
    // Or giving up on a name that does not resolve would wait for the resolver.
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_TIMEOUT, request_seconds_max);
    set(CURLOPT_USERAGENT, "Dovetail");
    set(CURLOPT_WRITEFUNCTION, &discard);
    set(CURLOPT_WRITEDATA, &answer_bytes_);
    if (hook.ca_file.empty()) return;
    set(CURLOPT_CAINFO, hook.ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }

  delivery_result deliver(const std::string& id, const std::string& body) override {
    const std::int64_t time = std::chrono::system_clock::to_time_t(now());
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
    for (const std::string& line :
         {"webhook-id: " + id, fmt::format("webhook-timestamp: {}", time),
          "webhook-signature: " + signatures_of(keys_, id, time, body),
          std::string{"Content-Type: application/json"}, std::string{"Expect:"}}) {
      headers.reset(curl_slist_append(headers.release(), line.c_str()));
    }
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_POSTFIELDS, body.c_str());
    answer_bytes_ = 0;
    const CURLcode code = transfer();
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(request_.get(), CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(request_.get(), CURLINFO_RETRY_AFTER, &retry_after);
    // The library's longer texts may quote the URL.
    if (code != CURLE_OK && answer_bytes_ <= answer_bytes_max) return {curl_easy_strerror(code)};
    if (status / 100 == 2) return {};
    return {fmt::format("it answered with status {}{}", status,
                        status / 100 == 3 ? ", and redirects are not followed" : ""),
            std::chrono::seconds{retry_after}};
  }

  std::chrono::system_clock::time_point now() const override {
    return std::chrono::system_clock::now();
  }

  void interrupt() override {
    is_interrupted_ = true;
    curl_multi_wakeup(transfers_.get());
  }

private:
  static constexpr long request_seconds_max = 30;
  /// Only an answer's status counts, so the connection is closed rather than read past this.
  static constexpr std::size_t answer_bytes_max = 1'000'000;

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(request_.get(), option, value);
  }

  static std::size_t discard(char* /*data*/, std::size_t /*one*/, std::size_t size, void* total) {
    return (*static_cast<std::size_t*>(total) += size) > answer_bytes_max ? 0 : size;
  }

  /// Unlike `curl_easy_perform`, this can be woken at once.
  CURLcode transfer() {
    constexpr int poll_ms = 1000;
    curl_multi_add_handle(transfers_.get(), request_.get());
    int left = 0;
    while (!is_interrupted_ && curl_multi_perform(transfers_.get(), &left) == CURLM_OK && left > 0)
      curl_multi_poll(transfers_.get(), nullptr, 0, poll_ms, nullptr);
    const CURLMsg* end = curl_multi_info_read(transfers_.get(), &left);
    const CURLcode code = end != nullptr ? end->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(transfers_.get(), request_.get());
    return code;
  }

  std::vector<bytes> keys_;
  std::size_t answer_bytes_ = 0;
  std::atomic<bool> is_interrupted_ = false;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> transfers_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> request_{curl_easy_init(), curl_easy_cleanup};
};

void check_sources(const config::webhook_settings& hook, const config::settings& settings) {
  std::vector<network> networks;
  for (const std::string& name : hook.nodes) {
    const auto node = std::ranges::find(settings.nodes, name, &config::node_settings::name);
    if (node == settings.nodes.end()) throw config::error{"no node is called " + in_quotes(name)};
    networks.push_back(node->network);
    if (networks.front().name != node->network.name)
      throw config::error{"its nodes must be on one network"};
  }
  if (!hook.ca_file.empty()) payments::read_request_file(hook.ca_file, "ca_file");
  if (!hook.address_file.empty())
    payments::read_request_file(hook.address_file, "the address file");
  if (hook.wallet_file.empty()) return;
  const std::string text = payments::read_request_file(hook.wallet_file, "the wallet's file");
  if (networks.empty()) {
    for (const auto& node : settings.nodes) networks.push_back(node.network);
  }
  // Addresses may settle the network too, which shows when they are read.
  if (!wallet::place_wallet(text, networks) && networks.size() > 1 && hook.address_file.empty())
    throw config::error{"its wallet fits several networks: set nodes to say which is meant"};
}

}  // namespace

courier_maker prepare_couriers(const config::settings& settings) {
  std::map<std::string, std::vector<bytes>> keys;
  for (const config::webhook_settings& hook : settings.webhooks) {
    try {
      keys[hook.name] =
          parse_secrets(payments::read_request_file(hook.secret_file, "the secret's file"));
      check_sources(hook, settings);
    } catch (const std::runtime_error& problem) {
      throw config::error{fmt::format("webhook {}: {}", in_quotes(hook.name), problem.what())};
    }
  }
  if (!keys.empty()) curl_global_init(CURL_GLOBAL_DEFAULT);
  return [keys = std::move(keys)](const config::webhook_settings& hook) {
    return std::make_shared<http_courier>(hook, keys.at(hook.name));
  };
}

}  // namespace dovetail::webhooks

// A shop's wallet, paid at a new address each time, and the webhook that tells of it.

#include <poll.h>
#include <sys/socket.h>

#include <fstream>

#include "messages/chain/text.hpp"
#include "messages/wallet/wallet.hpp"
#include "tools/bench/live_run.hpp"

namespace dovetail::bench {
namespace {

/// The master key of BIP32's first test vector, with the prefix of test networks.
constexpr const char* hooked_descriptor =
    "pkh(tpubD6NzVbkrYhZ4XgiXtGrdW5XDAPFCL9h7we1vwNCpn8tGbBcgfVYjXyhWo4E1xkh56hjod1RhGjxbaTLV3X4Fy"
    "WuejifB9jusQ46QzG87VKp/<0;1>/*)";
constexpr std::uint32_t hooked_payments = 1000;
constexpr std::chrono::milliseconds hooked_interval{10};

/// Answers every request on one connection with status 204.
class hook_receiver {
public:
  std::uint16_t port() const { return simnode::local_port(listener_); }

  /// The next request's body.
  nlohmann::json next() {
    if (connection_.get() < 0) {
      await_input(listener_);
      connection_ = {::accept(listener_.get(), nullptr, nullptr), "accept"};
    }
    while (unread_.find("\r\n\r\n") == std::string::npos) read_more();
    const std::size_t start = unread_.find("\r\n\r\n") + 4;
    constexpr std::string_view length = "content-length:";
    const std::size_t size =
        std::stoul(unread_.substr(to_lower(unread_).find(length) + length.size()));
    while (unread_.size() < start + size) read_more();
    constexpr std::string_view answer = "HTTP/1.1 204 No Content\r\n\r\n";
    ::send(connection_.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
    return nlohmann::json::parse(std::exchange(unread_, {}).substr(start));
  }

private:
  static void await_input(const simnode::descriptor& socket) {
    pollfd watched{socket.get(), POLLIN, 0};
    if (::poll(&watched, 1, static_cast<int>(rig::patience.count()) * 1000) != 1)
      throw std::runtime_error{"the webhook sent nothing"};
  }
  void read_more() {
    await_input(connection_);
    std::array<char, 4096> piece{};
    const auto size = ::recv(connection_.get(), piece.data(), piece.size(), 0);
    if (size <= 0) throw std::runtime_error{"the webhook hung up"};
    unread_.append(piece.data(), static_cast<std::size_t>(size));
  }

  simnode::descriptor listener_ = simnode::listen_on_loopback(false, 0);
  simnode::descriptor connection_;
  std::string unread_;
};

/// Its value is its index.
std::vector<simnode::raw_transaction> payments_to_wallet() {
  const auto chains = wallet::read_wallet(hooked_descriptor, simnode::network_named("bch-regtest"));
  std::vector<simnode::raw_transaction> made;
  for (std::uint32_t index = 0; index < hooked_payments; ++index) {
    made.emplace_back(transaction{.inputs = {{{hash256{{7}}, index}}},
                                  .outputs = {{index, chains.front().script_at(index)}}});
  }
  return made;
}

void measure_webhooks(context& bench) {
  using namespace std::chrono_literals;
  const chain_recipe recipe = chain_recipe::mainnet_shape(bench.settings().small);
  const auto database = fresh_copy(bench, bench.synced_database(recipe, {"--until-settled"}));
  auto node = serve(bench.chain(recipe));
  const auto payments = payments_to_wallet();
  std::ofstream{database.parent_path() / "wallet"} << hooked_descriptor;
  std::ofstream{database.parent_path() / "secret"} << "whsec_" << std::string(32, 'A');
  hook_receiver receiver;
  live_run run{database,
               {node.node_argument(context::node_name)},
               fmt::format("[[webhook]]\nname = 'shop'\nurl = 'http://127.0.0.1:{}/'\nfrom = 0\n"
                           "secret_file = 'secret'\nwallet = 'wallet'\ntips = true",
                           receiver.port())};
  receiver.next();
  run.await([&] { return node.with([](simnode::node& core) { return core.peer_count() > 0; }); });

  const double cpu_before = run.process.cpu_seconds();
  const auto start = std::chrono::steady_clock::now() + 1s;
  const std::jthread payer{[&](const std::stop_token& stop) {
    for (std::uint32_t index = 0; index < hooked_payments && !stop.stop_requested(); ++index) {
      std::this_thread::sleep_until(start + index * hooked_interval);
      node.with([&](simnode::node& core) { core.add_transaction(payments[index]); });
    }
  }};
  std::vector<double> delays;
  while (delays.size() < hooked_payments) {
    const std::uint32_t index = receiver.next().at("data").at("value_satoshis");
    delays.push_back((std::chrono::steady_clock::now() - start - index * hooked_interval) / 1.0ms);
  }
  const double cpu_ms = (run.process.cpu_seconds() - cpu_before) * 1e3 / hooked_payments;
  const double slow = quantile(delays, 0.95);
  bench.add(
      {"A wallet paid at a new address 100 times a second: from the node's mempool to a webhook",
       fmt::format("{:.0f} ms at the median, {:.0f} ms at p95; {:.1f} ms of CPU for each",
                   median(delays), slow, cpu_ms),
       "within 150 ms at p95",
       slow <= 150,
       {{"median_ms", median(delays)}, {"p95_ms", slow}, {"cpu_ms", cpu_ms}}});
}

const group webhook_group{"webhooks", 74, measure_webhooks};

}  // namespace
}  // namespace dovetail::bench

#include "tools/bench/electrum_loads.hpp"

namespace dovetail::bench::wallets {
namespace {

double thread_cpu_seconds() {
  timespec used{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

/// Half of the questions about scripts are about unused ones.
electrum_question mixed_question(const chain_model& model, simnode::random_source& random) {
  const auto& ordinary = model.ordinary_scripts();
  const hash256 used = ordinary[random.below(ordinary.size())];
  const hash256 script =
      random.percent(50) ? used : scripthash_of(owner::unused + random.below(1U << 30));
  const auto place = *model.entries(used).rbegin();
  const auto share = random.below(100);
  if (share < 25) return model.ask_history(script);
  if (share < 45) return model.ask_status(script);
  if (share < 60) return model.ask_balance(script);
  if (share < 75) return model.ask_unspent(script);
  if (share < 85) return model.ask_transaction(place);
  if (share < 90) return model.ask_proof(place);
  if (share < 95) return model.ask_header(place.height);
  return {"server.ping", nlohmann::json::array(),
          [](const nlohmann::json& given) { return given.is_null(); }};
}

}  // namespace

expense expense_meter::so_far() const {
  return {clock_.seconds(), on_.server.cpu_seconds(), on_.node.cpu_seconds(), thread_cpu_seconds()};
}

expense expense_meter::read() const {
  const expense now = so_far();
  return {now.seconds - start_.seconds, now.server_cpu_seconds - start_.server_cpu_seconds,
          now.node_cpu_seconds - start_.node_cpu_seconds,
          now.client_cpu_seconds - start_.client_cpu_seconds};
}

expense ask_in_turn(const trial& on, std::vector<prepared_request>& requests) {
  wallet_connection wallet{on.server.port()};
  wallet.await_agreement();
  std::vector<std::string> replies;
  replies.reserve(requests.size());
  const expense_meter meter{on};
  for (const auto& request : requests) replies.push_back(wallet.exchange(request.line()));
  const expense taken = meter.read();
  for (std::size_t at = 0; at < requests.size(); ++at) requests[at].check(replies[at]);
  return taken;
}

std::vector<prepared_request> restore_requests(const chain_model& model) {
  constexpr std::size_t count = 2000;
  const auto& ordinary = model.ordinary_scripts();
  std::vector<hash256> scripts;
  for (std::size_t number = 0; number < count; ++number) {
    scripts.push_back(number % 10 == 0 ? ordinary[number * ordinary.size() / count]
                                       : scripthash_of(owner::unused + number));
  }
  return restore_requests(model, scripts);
}

std::vector<prepared_request> restore_requests(const chain_model& model,
                                               std::span<const hash256> scripts) {
  std::vector<electrum_question> statuses;
  std::vector<electrum_question> histories;
  std::set<chain_model::entry> places;
  for (const hash256& script : scripts) {
    statuses.push_back(model.ask_status(script));
    if (model.entries(script).empty()) continue;
    histories.push_back(model.ask_history(script));
    places.insert(model.entries(script).begin(), model.entries(script).end());
  }
  std::vector<electrum_question> details;
  for (const auto place : places) {
    details.push_back(model.ask_transaction(place));
    details.push_back(model.ask_proof(place));
  }
  std::vector<prepared_request> requests;
  for (const auto* stage : {&statuses, &histories, &details}) {
    std::ranges::move(in_batches(*stage), std::back_inserter(requests));
  }
  return requests;
}

std::vector<electrum_question> mixed_questions(const chain_model& model) {
  simnode::random_source random{200};
  std::vector<electrum_question> questions;
  while (questions.size() < 50'000) questions.push_back(mixed_question(model, random));
  return questions;
}

throughput measure_mixed_requests(const trial& on, std::chrono::seconds span) {
  std::vector<prepared_request> requests;
  for (electrum_question& each : mixed_questions(on.model)) requests.emplace_back(std::move(each));
  wallet_crowd crowd{on.server.port()};
  crowd.grow_to(mixed_connections);
  // The first round warms the server, and leaves each request a right reply to compare with.
  keep_busy(crowd, requests, [&](std::int64_t sent) { return sent < std::ssize(requests); });
  const expense_meter meter{on};
  const auto end = std::chrono::steady_clock::now() + span;
  const auto sent = keep_busy(crowd, requests,
                              [&](std::int64_t) { return std::chrono::steady_clock::now() < end; });
  return {sent, meter.read()};
}

}  // namespace dovetail::bench::wallets

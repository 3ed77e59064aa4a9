#include "tests/simulation/audience.hpp"

#include "storage/electrum/script_history.hpp"
#include "storage/graphql/executor.hpp"
#include "storage/graphql/request.hpp"
#include "tests/simulation/invariants.hpp"

namespace dovetail::simulation {

audience::audience(world& host) : world_{&host} {
  world_->plan.settings.http = {.listen = config::endpoint{}, .allow_partial = true};
  world_->plan.settings.electrum = {
      {.nodes = {"n1"}, .tcp = config::endpoint{}, .allow_partial = true}};
  add("{ block(order_by: [{height: desc}, {hash: asc}], limit: 2) { hash accepted_by { node { name "
      "} } } }");
  add("{ block(where: {height: {_eq: 31}}) { hash accepted_by { node { name } } } }");
  add("{ node { name unconfirmed_transaction_count } }");
}

void audience::add(const std::string& fields) {
  if (questions_.insert(fields).second && client_) client_->subscribe(fields);
}

void audience::watch(const simnode::raw_transaction& payment) {
  const transaction_view view{payment.raw};
  add(fmt::format(
      R"({{ transaction(where: {{hash: {{_eq: "\\x{}"}}}}) {{ node_validations {{ node {{ name }} }} )"
      "block_inclusions {{ block {{ accepted_by {{ node {{ name }} }} }} }} "
      "inputs {{ outpoint {{ spent_by {{ transaction {{ hash }} }} }} }} }} }}",
      payment.txid.hex()));
  add(fmt::format(
      R"({{ output(where: {{locking_bytecode: {{_eq: "\\x{}"}}, _not: {{spent_by: {{}}}}}}) )"
      "{{ transaction_hash output_index }} }}",
      to_hex(view.outputs().front().script)));
  const std::string script = sha256(locking_bytecode_of(view.outputs().front().script)).hex();
  if (!scripts_.contains(script)) scripts_[script] = wallet_ ? subscribe(script) : 0;
}

int audience::subscribe(const std::string& script) {
  return wallet_->send("blockchain.scripthash.subscribe", {script});
}

void audience::check_wallet() {
  query::reader source{world_->store().connection()};
  const serving_terms terms{.node = 1, .allow_partial = true};
  served_chain chain{source, terms};
  for (auto& [script, id] : scripts_) {
    const nlohmann::json* response = wallet_.value().response_to(id);
    if (response == nullptr) throw violation{"a wallet was not answered"};
    // The node may have given no header by then.
    if (response->contains("error")) continue;
    const auto now =
        electrum::script_history{chain, hash256::parse(script).value()}.status(nullptr);
    const auto told = wallet_->last_notified(script).value_or(response->at("result")).dump();
    if (told != now.text)
      throw violation{
          fmt::format("a wallet missed a change to {}, from {} to {}", script, told, now.text)};
  }
}

void audience::stay_connected() {
  if (world_->electrum_clients() && !(wallet_ && wallet_->is_connected())) {
    wallet_.emplace(*world_);
    for (auto& [script, id] : scripts_) id = subscribe(script);
  }
  if (!world_->http_clients() || (client_ && client_->is_served_by(*world_))) return;
  client_.emplace(*world_);
  for (const auto& fields : questions_) client_->subscribe(fields);
}

void audience::ask_again_after_errors() {
  if (!client_) return;
  for (const auto& fields : questions_) {
    const auto heard = client_->heard(fields);
    if (!heard.empty() && !heard.back().contains("data")) client_->subscribe(fields);
  }
}

void audience::check_at_rest() {
  check_wallet();
  query::reader source{world_->store().connection()};
  for (const auto& fields : questions_) {
    auto asked = graphql::prepare({{"query", fields}});
    const auto now =
        nlohmann::json::parse(graphql::execute(source, asked, {.allow_partial = true}).text);
    const auto heard = client_.value().heard(fields);
    if (heard.empty() || !heard.back().contains("data") || heard.back()["data"] != now["data"]) {
      throw violation{"a subscription missed a change: " + fields};
    }
  }
}

}  // namespace dovetail::simulation

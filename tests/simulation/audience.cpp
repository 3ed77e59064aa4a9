#include "tests/simulation/audience.hpp"

#include "storage/graphql/executor.hpp"
#include "storage/graphql/request.hpp"
#include "tests/simulation/invariants.hpp"

namespace dovetail::simulation {

audience::audience(world& host) : world_{&host} {
  world_->plan.settings.http = {.listen = config::endpoint{}, .allow_partial = true};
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
}

void audience::stay_connected() {
  if (!world_->http_clients() || (client_ && client_->is_served_by(*world_))) return;
  client_.emplace(*world_);
  for (const auto& fields : questions_) client_->subscribe(fields);
}

void audience::check_at_rest() const {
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

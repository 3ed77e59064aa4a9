#include "tests/simulation/shop.hpp"

#include "messages/chain/address.hpp"
#include "storage/payments/feed.hpp"
#include "tests/simulation/invariants.hpp"

namespace dovetail::simulation {
namespace {

/// Returns whether the event makes sense.
bool enter_in_book(const query::json& event, shop::book& book) {
  const std::string type = event.at("event");
  if (type == "rewind") {
    std::erase_if(book, [&](const auto& each) { return each.second > event.at("height"); });
  } else if (type == "dropped") {
    const std::string txid = event.at("transaction_hash");
    const auto erased = std::erase_if(
        book, [&](const auto& each) { return each.second < 0 && each.first.starts_with(txid); });
    return erased > 0 || event.at("reason") == "replaced";
  } else if (type == "payment" || type == "spend") {
    const std::string key = fmt::format(
        "{}{}{}:{}", event.value("spent_by", ""), type == "spend" ? " spends " : "",
        event.at("transaction_hash").get<std::string>(), event.at("output_index").get<int>());
    const block_height height = event.at("height").is_null() ? -1 : event.at("height").get<int>();
    const auto [entry, is_new] = book.emplace(key, height);
    return is_new || (std::exchange(entry->second, height) < 0 && height >= 0);
  }
  return true;
}

}  // namespace

shop::shop(world& host, std::uint64_t seed) : world_{&host}, random_{seed} {
  host.plan.settings.webhooks.push_back({.name = "shop",
                                         .server = "https://shop.example",
                                         .address_file = folder_.write("addresses.csv", "")});
  host.on_webhook = [this](const std::string& /*name*/, const std::string& id,
                           const std::string& body) { return receive(id, body); };
}

void shop::use_wallet(const std::string& descriptor) {
  hook().wallet_file = folder_.write("wallet", descriptor);
}

void shop::list(byte_view script) {
  const auto address = script_to_address(script, simnode::network_named("bch-regtest"));
  if (address && addresses_.insert(*address).second)
    folder_.write("addresses.csv", fmt::format("{}\n", fmt::join(addresses_, "\n")));
}

webhooks::delivery_result shop::receive(const std::string& id, const std::string& body) {
  request_times.push_back(world_->now());
  const bool fails = random_.percent(failing_percent);
  if (fails && random_.percent(50)) return {"it is down", retry_after};
  if (const auto [earlier, is_new] = bodies_.emplace(id, body); is_new) {
    const auto event = query::json::parse(body);
    ++types[event.at("type")];
    if (!enter_in_book(event.at("data"), book_)) nonsense_ = "a webhook made no sense: " + body;
  } else {
    ++repeats;
    if (earlier->second != body) nonsense_ = "an id was used for two events: " + body;
  }
  return {fails ? "it failed" : "", retry_after};
}

const shop::book& shop::entries() const {
  if (!nonsense_.empty()) throw violation{nonsense_};
  return book_;
}

void shop::check_against_stream() const {
  query::reader source{world_->store().connection()};
  payments::feed stream{{.watched = payments::read_address_file(hook().address_file),
                         .from = 0,
                         .node = hook().nodes.at(0),
                         .follow = true,
                         .spends = hook().spends},
                        {world_->plan.settings.networks, world_->plan.settings.scan}};
  book fresh;
  for (auto then = payments::feed::state::working; then == payments::feed::state::working;) {
    const auto batch = stream.next(source, {});
    then = batch.then;
    for (const query::json& event : batch.events) enter_in_book(event, fresh);
  }
  if (entries() != fresh) {
    throw violation{fmt::format("a webhook's receiver has {} entries that are not a stream's {}",
                                book_.size(), fresh.size())};
  }
}

}  // namespace dovetail::simulation

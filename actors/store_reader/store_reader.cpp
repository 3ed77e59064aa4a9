#include "actors/store_reader/store_reader.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {

void store_reader::receive(const message& body, turn& current) { dispatch(*this, body, current); }

void store_reader::handle(const msg::find_missing& question, turn& current) {
  msg::missing_found answer{question.request};
  for (const auto& [node, heights] : question.windows) {
    answer.missing.push_back(store_->missing(node, heights));
    heights_checked_ += heights.size();
  }
  if (question.asker == lane::heads) {
    current.send(to::heads_scanner, std::move(answer));
  } else {
    current.send(to::tails_scanner, std::move(answer));
  }
}

void store_reader::handle(const msg::load_chain& question, turn& current) {
  auto hashes = store_->hashes(question.node, question.heights);
  headers_loaded_ += std::ssize(hashes);
  current.send(to::chain_tracker,
               msg::chain_loaded{question.request, question.node, std::move(hashes)});
}

nlohmann::json store_reader::state() const {
  return {{"heights_checked", heights_checked_}, {"headers_loaded", headers_loaded_}};
}

std::unique_ptr<actor_logic> make_store_reader(const actor_setting& setting) {
  return std::make_unique<store_reader>(setting.world.open_reader());
}

}  // namespace dovetail

#include "storage/read/coins.hpp"
#include "messages/chain/script.hpp"

namespace dovetail::query {

bool is_overlong(const output_view& output) {
  return output.script.size() > script_bytes_max &&
         split_output(output).locking_bytecode.size() > script_bytes_max;
}

bool coin::is_spendable() const {
  return at.height > 0 && !is_overlong(output()) &&
         classify_script(split_output(output()).locking_bytecode).type != script_type::data_carrier;
}

unspent_cursor::unspent_cursor(node_view& view, transaction_cursor transactions, output_match match,
                               std::optional<std::uint32_t> only_index)
    : view_{&view},
      transactions_{std::move(transactions)},
      match_{std::move(match)},
      only_index_{only_index} {}

unspent_cursor::unspent_cursor(node_view& view, const output_match& match)
    : unspent_cursor{view, transaction_cursor::paying(view.source(), match, {.view = &view}),
                     match} {}

const coin* unspent_cursor::next() {
  while (handed_out_ == batch_.size()) {
    if (!refill()) return nullptr;
  }
  return &batch_[handed_out_++];
}

bool unspent_cursor::refill() {
  batch_.clear();
  handed_out_ = 0;
  std::vector<coin> created;
  std::vector<outpoint> points;
  for (std::size_t size = 0; created.size() < batch_outputs_ && size < batch_bytes_max;) {
    const auto copy = transactions_.next();
    if (!copy) break;
    const position at = view_->coin_position(*copy);
    const auto& outputs = copy->view.outputs();
    for (std::uint32_t index = 0; index < outputs.size(); ++index) {
      if (only_index_.value_or(index) != index || !match_.matches(outputs[index])) continue;
      if (is_overlong(outputs[index])) continue;
      points.push_back({copy->hash, index});
      created.push_back(coin::of(points.back(), at, outputs[index]));
      size += outputs[index].script.size();
    }
  }
  batch_outputs_ = batch_outputs_max;
  const auto spenders = view_->spenders_of(points);
  for (std::size_t at = 0; at < created.size(); ++at) {
    if (!spenders[at]) batch_.push_back(std::move(created[at]));
  }
  return !points.empty();
}

}  // namespace dovetail::query

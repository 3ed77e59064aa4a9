#include "storage/electrum/observation.hpp"

#include "storage/electrum/answers.hpp"

namespace dovetail::electrum {

observation observe(served_chain& chain, const subject& watched,
                    std::shared_ptr<const status_memo> memo) {
  if (watched.topic == topic::script) {
    script_status status = script_history{chain, watched.hash}.status(std::move(memo));
    // Where blocks are missing, a parent that is not stored counts as mined until it comes.
    const auto parents = chain.state().is_whole ? dependence::chain : dependence::mempool;
    return {std::move(status.text), std::move(status.memo),
            status.has_unmined ? parents : dependence::nothing};
  }
  if (watched.topic == topic::transaction) {
    const auto height = height_of_transaction(chain, watched.hash);
    return {height ? std::to_string(*height) : "null"};
  }
  json_text value;
  if (watched.topic == topic::tip) {
    write_tip(chain, value);
    return {value.take()};
  }
  // A proof lists the descendants of its transaction.
  const bool has_proof = write_double_spend_proof(chain, watched.hash, value);
  return {value.take(), nullptr, has_proof ? dependence::mempool : dependence::nothing};
}

}  // namespace dovetail::electrum

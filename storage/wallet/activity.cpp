#include "storage/wallet/activity.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace dovetail::wallet {
namespace {

/// Each is a few milliseconds of work.
constexpr std::size_t keys_between_checks = 100;
constexpr std::size_t look_ups_between_checks = 64;
/// A batch may read most of the index, so there are few.
constexpr std::size_t spends_asked_at_once = 1 << 15;

class output_search {
public:
  output_search(query::node_view& view, window& scripts, search_progress& progress,
                const checkpoint& check)
      : view_{view}, scripts_{scripts}, progress_{progress}, check_{check} {}

  std::vector<owned_output> run() && {
    take_up_again();
    while (progress_.searched < scripts_.size() || !scripts_.is_complete()) {
      for (; !scripts_.is_complete(); check_(found_.size())) scripts_.grow(keys_between_checks);
      read_payers(ask_index(progress_.searched, scripts_.size(), query::every_transaction));
      progress_.searched = scripts_.size();
    }
    put_in_order();
    find_spenders();
    return std::exchange(progress_, {}).found;
  }

private:
  /// A transaction that may pay a script.
  using candidate = std::pair<query::transaction_id, std::uint32_t>;

  /// Blocks say what they said, but the mempool has to be asked again.
  void take_up_again() {
    const node_progress& chain = view_.node().chain;
    if (progress_.tip != chain.tip || progress_.saved != chain.saved)
      progress_ = {chain.tip, chain.saved};
    std::erase_if(found_, [this](const owned_output& each) {
      return !each.at.mined() || each.script >= progress_.searched;
    });
    scripts_.forget_use();
    for (const owned_output& each : found_) scripts_.mark_used(each.script);
    read_payers(ask_index(0, progress_.searched, {}));
  }

  void count_look_up(std::size_t outputs_expected = 0) {
    if (++look_ups_ % look_ups_between_checks == 0) check_(found_.size() + outputs_expected);
  }

  std::vector<candidate> ask_index(std::size_t first_script, std::size_t end,
                                   query::transaction_ranges blocks) {
    std::vector<std::pair<hash256, std::uint32_t>> hashes;
    for (std::size_t script = first_script; script < end; ++script) {
      hashes.emplace_back(sha256(scripts_.script(script)), static_cast<std::uint32_t>(script));
    }
    std::ranges::sort(hashes, {}, [](const auto& each) {
      return ledger::subject::of(ledger::subject_kind::script, each.first).key_under();
    });
    std::vector<candidate> candidates;
    for (const auto& [hash, script] : hashes) {
      // The index files a script that looks like a token prefix under another.
      const byte_view bytecode = scripts_.script(script);
      const auto ids = may_have_token(bytecode)
                           ? view_.source().paying(query::output_match::script(bytecode)).value()
                           : view_.source().paying(ledger::subject_kind::script, hash, blocks);
      for (const query::transaction_id id : ids) candidates.emplace_back(id, script);
      count_look_up(candidates.size());
    }
    std::ranges::sort(candidates);
    return candidates;
  }

  void read_payers(std::span<const candidate> candidates) {
    std::optional<query::transaction_id> loaded;
    std::optional<query::transaction_copy> payer;
    query::position at;
    for (const auto& [id, script] : candidates) {
      count_look_up();
      if (std::exchange(loaded, id) != id) {
        payer = view_.load(id);
        if (payer) at = view_.position_of(*payer).value();
      }
      if (!payer) continue;
      const byte_view bytecode = scripts_.script(script);
      for (const auto index : payer->view.outputs_matching(query::output_match::script(bytecode))) {
        const output_view& output = payer->view.outputs()[index];
        found_.push_back({{payer->hash, index},
                          at,
                          output.value,
                          script,
                          query::is_spendable(output, at.height),
                          to_bytes(output.script.first(output.script.size() - bytecode.size()))});
        scripts_.mark_used(script);
      }
    }
  }

  /// A repeated coinbase counts once, and so does a transaction that is in a block and, for a
  /// moment, still in the mempool.
  void put_in_order() {
    std::ranges::sort(found_, {},
                      [](const owned_output& each) { return std::tie(each.point, each.at); });
    const auto repeats = std::ranges::unique(found_, {}, &owned_output::point);
    found_.erase(repeats.begin(), repeats.end());
    std::ranges::sort(found_, {},
                      [](const owned_output& each) { return std::tie(each.at, each.point.index); });
  }

  void find_spenders() {
    for (std::span<owned_output> rest = found_; !rest.empty(); check_(found_.size())) {
      const auto batch = rest.first(std::min(rest.size(), spends_asked_at_once));
      rest = rest.subspan(batch.size());
      std::vector<outpoint> points;
      points.reserve(batch.size());
      for (const owned_output& each : batch) points.push_back(each.point);
      const auto spenders = view_.spenders_of(points);
      for (std::size_t at = 0; at < batch.size(); ++at) batch[at].spender = spenders[at];
    }
  }

  query::node_view& view_;
  window& scripts_;
  search_progress& progress_;
  const checkpoint& check_;
  std::vector<owned_output>& found_ = progress_.found;
  std::size_t look_ups_ = 0;
};

/// Bitcoin Cash sorts a block by txid, so a spend may stand before the payment that it spends. In
/// that order a running balance would dip below zero.
void put_payers_first(std::vector<wallet_entry>& entries, std::span<const owned_output> outputs) {
  const auto number_of = [&](const query::position& at) -> std::size_t {
    return std::ranges::lower_bound(entries, at, {}, &wallet_entry::at) - entries.begin();
  };
  std::multimap<std::size_t, std::size_t> spenders;
  std::vector<std::uint32_t> payers_left(entries.size());
  for (const owned_output& each : outputs) {
    if (!each.spender || each.spender->at.height != each.at.height) continue;
    ++payers_left[spenders.emplace(number_of(each.at), number_of(each.spender->at))->second];
  }
  if (spenders.empty()) return;
  std::vector<wallet_entry> ordered;
  ordered.reserve(entries.size());
  std::set<std::size_t> ready;
  for (std::size_t reached = 0; reached < entries.size(); ++reached) {
    if (payers_left[reached] == 0) ready.insert(reached);
    while (!ready.empty()) {
      const std::size_t next = ready.extract(ready.begin()).value();
      ordered.push_back(entries[next]);
      for (auto [each, end] = spenders.equal_range(next); each != end; ++each) {
        if (--payers_left[each->second] == 0 && each->second <= reached) ready.insert(each->second);
      }
    }
  }
  entries = std::move(ordered);
}

}  // namespace

query::coin owned_output::as_coin(const window& scripts) const {
  query::coin made{point, at, value, token_prefix, !token_prefix.empty(), spendable};
  byte_writer{made.script}.raw(scripts.script(script));
  return made;
}

std::vector<owned_output> find_outputs(query::node_view& view, window& scripts,
                                       search_progress& progress, const checkpoint& check) {
  // Nobody subscribes to this, so the keys that it looks up need not be noted.
  view.source().looked_at().add_transactions();
  return output_search{view, scripts, progress, check}.run();
}

void cut_after(block_height height, std::vector<owned_output>& outputs) {
  std::erase_if(outputs, [height](const owned_output& each) { return each.at.height > height; });
  for (owned_output& each : outputs) {
    if (each.spender && each.spender->at.height > height) each.spender.reset();
  }
}

std::vector<wallet_entry> history_of(std::span<const owned_output> outputs) {
  struct movement {
    query::position at;
    const owned_output* output;
    bool is_spend;
  };
  std::vector<movement> movements;
  for (const owned_output& each : outputs) {
    movements.push_back({each.at, &each, false});
    if (each.spender) movements.push_back({each.spender->at, &each, true});
  }
  std::ranges::sort(movements, {}, &movement::at);
  std::vector<wallet_entry> entries;
  for (const auto& [at, output, is_spend] : movements) {
    if (entries.empty() || entries.back().at != at) {
      entries.push_back({is_spend ? output->spender->txid : output->point.hash, at});
    }
    wallet_entry& entry = entries.back();
    (is_spend ? entry.sent : entry.received) += output->value;
    entry.own_inputs += is_spend ? 1 : 0;
    if (output->spendable) entry.balance += is_spend ? -output->value : output->value;
  }
  put_payers_first(entries, outputs);
  // So far, each has only its own change of the balance.
  for (std::size_t at = 1; at < entries.size(); ++at) {
    entries[at].balance.value += entries[at - 1].balance.value;
  }
  return entries;
}

}  // namespace dovetail::wallet

#include "messages/chain/merkle.hpp"

#include <fmt/format.h>

#include "messages/chain/codec.hpp"
#include "messages/chain/hash_batch.hpp"

namespace dovetail {
namespace {

struct merkle_result {
  hash256 root;
  bool equal_siblings = false;
};

merkle_result reduce_to_root(std::vector<hash256> level) {
  constexpr std::size_t pairs_per_batch = 256;
  merkle_result result;
  std::vector<hash_job> jobs;
  while (level.size() > 1) {
    for (std::size_t right = 1; right < level.size(); right += 2) {
      if (level[right - 1] == level[right]) result.equal_siblings = true;
    }
    if (level.size() % 2 != 0) level.push_back(level.back());
    const std::size_t pairs = level.size() / 2;
    for (std::size_t done = 0; done < pairs; jobs.clear()) {
      for (std::size_t pair = done; pair < std::min(pairs, done + pairs_per_batch); ++pair) {
        const auto* siblings = reinterpret_cast<const std::uint8_t*>(&level[2 * pair]);
        jobs.push_back({{siblings, 2 * sizeof(hash256)}, true});
      }
      hash_batcher{}.run(jobs);
      for (const hash_job& job : jobs) level[done++] = job.result;
    }
    level.resize(pairs);
  }
  if (!level.empty()) result.root = level.front();
  return result;
}

}  // namespace

hash256 merkle_root(std::vector<hash256> leaves) { return reduce_to_root(std::move(leaves)).root; }

void check_merkle_root(const hash256& expected, std::vector<hash256> txids) {
  const merkle_result found = reduce_to_root(std::move(txids));
  if (found.equal_siblings) throw decode_error{"the block has repeated transactions"};
  if (found.root != expected) {
    throw decode_error{fmt::format("the header's merkle root is {}, but the transactions give {}",
                                   expected.hex(), found.root.hex())};
  }
}

}  // namespace dovetail

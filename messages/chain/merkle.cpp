#include "messages/chain/merkle.hpp"

#include <fmt/format.h>

#include "messages/chain/codec.hpp"

namespace dovetail {
namespace {

struct merkle_result {
  hash256 root;
  bool equal_siblings = false;
};

merkle_result reduce_to_root(std::vector<hash256> level) {
  merkle_result result;
  for (; level.size() > 1; level.resize((level.size() + 1) / 2)) {
    for (std::size_t left = 0; left < level.size(); left += 2) {
      const std::size_t right = std::min(left + 1, level.size() - 1);
      if (right != left && level[left] == level[right]) result.equal_siblings = true;
      level[left / 2] = sha256d({level[left].data, level[right].data});
    }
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

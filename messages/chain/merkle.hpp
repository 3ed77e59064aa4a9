#pragma once

#include "messages/chain/hash.hpp"

namespace dovetail {

/// All zeros for no leaves.
hash256 merkle_root(std::vector<hash256> leaves);

/// Throws `decode_error` unless `txids` give `expected`. Also refuses equal siblings anywhere in
/// the tree, because repeating a block's last transactions can leave its root unchanged.
void check_merkle_root(const hash256& expected, std::vector<hash256> txids);

}  // namespace dovetail

#pragma once

#include "storage/core/block_reader.hpp"
#include "storage/write/prepared_contents.hpp"

namespace dovetail::storage {

/// Checks the witnesses, which the merkle root leaves out. False if the block has no commitment to
/// compare them with. Throws `decode_error`.
bool check_witnesses(const prepared_block& block);

/// Reads a stored block back and checks all that is stored of it but its index keys: against its
/// checksums, its merkle root and, where it has no checksums, its witness commitment.
/// Throws `decode_error`, saying what is wrong with it. To save the result, ask for it compressed.
std::shared_ptr<const prepared_block> audit_block(block_reader& blocks, const block_place& extent,
                                                  body_form form = body_form::plain);

}  // namespace dovetail::storage

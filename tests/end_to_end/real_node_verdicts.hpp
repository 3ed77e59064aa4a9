#pragma once

// The cases of real_node_test.cpp that broadcast.

#include "real_node_scene.hpp"

namespace dovetail::test::real_nodes {

void verdicts_by_p2p(real_node_scene& run);
void verdicts_without_whitelisting(real_node_scene& run);
void verdicts_by_rpc_and_a_cookie_that_changes(real_node_scene& run);
void verdicts_outlast_a_wrong_password_and_show_no_secret(real_node_scene& run);
void money_is_not_burnt_by_p2p(real_node_scene& run);
void money_spreads_when_it_is_sent_again(real_node_scene& run);
void money_is_not_called_invalid_under_blocksonly(real_node_scene& run);
/// Does nothing on Bitcoin Cash, whose smallest mempool takes too long to fill.
void money_is_priced_and_judged_on_a_full_mempool(real_node_scene& run);
/// Does nothing on other families than Bitcoin Cash's.
void verdicts_and_a_real_double_spend_proof(real_node_scene& run);

}  // namespace dovetail::test::real_nodes

#pragma once

#include "core/base/cancellation.h"
#include "core/session/store.h"
#include "server/stores/database.h"

// What it takes, beyond new columns and tables, to bring the rows of formats 1 and 2 to format 3.
namespace tensord::server {

// In the transaction that adds those: gives each session its tally and its checksums, and lists its leftovers, which
// are the hidden names that its clients had made by then.
void SealEarlierRows(Transaction& transaction);

// Afterwards: releases the listed leftovers, a session at a time. `store` is the one in `database`. A session that is
// damaged, or that finds the disk full, stays on the list.
void ReleaseListedLeftovers(Database& database, core::Store& store, const core::Cancellation& cancellation);

}  // namespace tensord::server

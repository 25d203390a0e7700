/* receipt.h: telling a file that Cordon has saved for the user from one that the command made. */
#pragma once

#include "platform/linux/layout.h"

/* Call while the host's files are in sight. A receipt that cannot be opened matches nothing. */
void receipts_open(struct layout *layout);
/* Whether path has a receipt, and is a file with exactly its content. */
bool receipt_matches(const struct layout *layout, const char *path);
/* The same, but also true while a save may have left the two apart. */
bool receipt_may_match(const struct layout *layout, const char *path);
/* Removes those that no other sandbox uses. */
void receipts_remove(const struct layout *layout);

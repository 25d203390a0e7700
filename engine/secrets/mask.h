/* mask.h: replacing the secrets in one text with sentinels. */
#pragma once

#include "engine/secrets/injection.h"
#include "engine/settings/settings.h"

enum { SENTINEL_KEY_SIZE = 32 };

struct masker {
	struct arena *arena;	  /* holds the masked_secrets */
	const unsigned char *key; /* sentinels derive from it, so they last as long as it does */
	const struct entry *entry;
	masked_secrets *swaps; /* receives what the proxy must put back */
};

enum mask_result { MASK_DONE, MASK_NO_MATCH, MASK_RAN_AWAY, MASK_GROUP_UNSET };

/* OpenSSL must be loaded. */
enum mask_result mask_text(const struct masker *masker, const char *text, size_t size,
			   struct buffer *masked);

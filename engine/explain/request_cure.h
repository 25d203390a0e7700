/* request_cure.h: what would let a refused request through. */
#pragma once

#include "engine/explain/propose.h"
#include "engine/policy/requests.h"

const char *request_cure(struct arena *arena, const struct settings *settings,
			 const struct host *host, uint16_t port, const char *path,
			 const struct request_verdict *result);

/* Its value is NULL unless one entry for just that path would do. */
struct proposal request_proposal(struct arena *arena, const struct settings *settings,
				 const struct host *host, uint16_t port, const char *path,
				 const struct request_verdict *result);

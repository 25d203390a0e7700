/* suffix.c: the Public Suffix List. */
#include "platform/net/suffix.h"

#include <libpsl.h>
#include <string.h>

#include "platform/base/lazy.h"

#define FUNCTIONS(F) F(psl_latest) F(psl_registrable_domain) F(psl_is_public_suffix)

bool suffix_library_load(struct error *err);
LAZY_LIBRARY(suffix_library_load, "libpsl.so.5", FUNCTIONS)

const char *host_parent_domain(const struct host *host) {
	static const psl_ctx_t *list;
	const char *dot = strchr(host->name, '.');
	struct error err;

	if (host->is_address || dot == NULL)
		return NULL;
	if (list == NULL && suffix_library_load(&err))
		list = psl_latest(NULL);

	const char *owned = list != NULL ? psl_registrable_domain(list, host->name) : NULL;
	return owned != NULL && owned > dot && !psl_is_public_suffix(list, dot + 1) ? dot + 1
										    : NULL;
}

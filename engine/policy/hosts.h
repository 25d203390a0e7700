/* hosts.h: which hosts a command may reach. */
#pragma once

#include "engine/policy/verdict.h"
#include "platform/net/upstream.h"

#define REASON_UNLISTED "host is not on the allow list"
#define REASON_DENY_LIST "host is on the deny list"
#define REASON_USER_DENIED "user denied"
#define REASON_MALFORMED "malformed host"

typedef VEC(struct host_pattern) host_patterns;

/* What holds besides the settings. */
struct host_grants {
	strings approved;      /* names that a person said Yes to */
	host_patterns carried; /* by this one command */
	bool in_session;
};

/* Port 0 asks whether any port could be reached. */
struct verdict hosts_judge(const struct settings *settings, const struct host_grants *grants,
			   const struct host *host, uint16_t port);
/* Whether an allowedDomains entry, not just a WebFetch rule, names it. */
bool hosts_in_domains(const struct settings *settings, const struct host *host, uint16_t port);
/* The class of an address that this name must not lead to, or NULL. Looks nothing up. */
const char *hosts_forbid_address(const struct settings *settings, const struct host *name,
				 uint16_t port, const struct in6_addr *address);

/* The upstream proxy, from the launch environment and trusted settings. */
bool hosts_find_upstream(struct arena *arena, const struct settings *settings,
			 struct upstream *upstream, struct error *err);

bool hosts_locked(const struct settings *settings);
/* Whether the entry makes a port inside lead to the host's. */
bool entry_is_host_port(const struct entry *entry);

/* The scope in which a saved host would count, or SCOPE_COUNT if there is none. */
enum scope hosts_saving_scope(const struct settings *settings);
/* Whether "don't ask again" can be offered. */
bool hosts_can_remember(const struct settings *settings);
bool hosts_remember(const struct settings *settings, const struct host *host, struct error *err);
/* The narrowest entry that allows it: with the port for a local address, where all would be much.
 */
const char *hosts_entry_for(struct arena *arena, const struct host *host, uint16_t port);

/* What would really let the host through, under the locks in force. */
const char *hosts_cure(struct arena *arena, const struct settings *settings,
		       const struct host *host, uint16_t port);
/* "cordon config add" with the scope, if that is not the usual one. */
const char *cure_command(struct arena *arena, const char *verb, enum scope scope, enum key_id key,
			 const char *value);

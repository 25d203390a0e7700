/* hosts.h: which hosts a command may reach. */
#pragma once

#include "engine/policy/verdict.h"

#define REASON_USER_DENIED "user denied"
#define REASON_REVIEWER_DENIED "the reviewer said no"
#define REASON_MALFORMED "malformed host"

typedef VEC(struct host_pattern) host_patterns;

/* What holds besides the settings. */
struct host_grants {
	strings approved;      /* what a person said Yes to */
	host_patterns carried; /* by this one command */
	bool in_session;
	strings read_only;		/* what a person allowed to be read */
	const struct settings *initial; /* that a running command started under; else NULL */
	bool once;			/* a person allowed the very connection that is judged */
};

/* An approval is a name, an address without brackets, HOST:PORT or *.DOMAIN. */
bool approval_parse(struct host_pattern *pattern, const char *approval);

/* Port 0 asks whether any port could be reached. */
struct verdict hosts_judge(const struct settings *settings, const struct host_grants *grants,
			   const struct host *host, uint16_t port);
/* The deny-list entry that matches, or NULL. */
const struct entry *hosts_find_deny(const struct settings *settings, const struct host *host,
				    uint16_t port);
/* Whether an allowedDomains entry, not just a WebFetch rule, names it. */
bool hosts_in_domains(const struct settings *settings, const struct host *host, uint16_t port);
/* The class of an address that this name must not lead to, or NULL. Looks nothing up. */
const char *hosts_forbid_address(const struct settings *settings, const struct host *name,
				 uint16_t port, const struct in6_addr *address);

/* Whether the reviewer may answer for an unlisted host: not for one on this machine. */
bool hosts_open_to_review(const struct settings *settings, const struct host *host);
/* What neither "everything" nor a range includes. */
bool hosts_is_local(const struct settings *settings, const struct host *host);
bool hosts_locked(const struct settings *settings);
/* The entry that locks them, or NULL. */
const struct entry *hosts_find_lock(const struct settings *settings);
/* Whether the entry makes a port inside lead to the host's. */
bool entry_is_host_port(const struct entry *entry);

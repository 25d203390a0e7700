/* fixed_ports.c: host ports where there is no broker: each is a listener inside. */
#include "engine/run/localhost/fixed_ports.h"

static bool has_port(const host_patterns *chosen, uint16_t port) {
	vec_each (entry, chosen)
		if (entry->port == port)
			return true;
	return false;
}

host_patterns fixed_ports_plan(struct arena *arena, const struct settings *settings,
			       const struct publisher *publisher, struct plan_switches *switches,
			       bool quiet) {
	host_patterns chosen = {0};

	settings_each (entry, settings, KEY_ALLOWED_DOMAINS) {
		uint16_t port = entry->host->port;

		/* A published port must be the command's, or connections would go in circles. */
		if (!entry_is_host_port(entry) || has_port(&chosen, port) ||
		    publisher_names(publisher, port))
			continue;
		if (switches->host_port_count == MAX_HOST_PORTS) {
			say_unless(quiet,
				   "only the first %d host ports lead outside; \"%s\" and later "
				   "ones need the proxy",
				   MAX_HOST_PORTS, entry->text);
			break;
		}
		switches->host_ports[switches->host_port_count++] = port;
		vec_push(arena, &chosen, *entry->host);
	}
	return chosen;
}

/* supply.c: what the worker may be handed for a connection, besides its socket. */
#include "engine/run/proxy/supply.h"

#include "engine/secrets/authority.h"
#include "engine/secrets/injection.h"
#include "engine/secrets/roots.h"
#include "platform/base/file.h"

/* Nothing, unless the flow has a server that the policy still allows. */
static struct host_decision decide(struct arena *arena, const struct monitor_config *config,
				   const struct flow *flow) {
	struct host_decision decision = {HOST_REFUSED};

	if (flow->open && !flow->local && route_is_judged(flow->route))
		decision =
			config->hooks.decide(config->hooks.context, arena, &flow->to, flow->route);
	return decision.outcome == HOST_ALLOWED ? decision : (struct host_decision){HOST_REFUSED};
}

int supply_certificate(const struct monitor_config *config, const struct flow *flow) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer pem = {0};
	const struct host *name = flow->named_allowed ? &flow->named->host : &flow->to.host;

	if (!decide(&arena, config, flow).handling.terminate ||
	    !tls_authority_issue(config->authority, name, &pem))
		return -1;
	return codec_pack(code_pem, &pem.data);
}

int supply_secrets(const struct monitor_config *config, const struct flow *flow) {
	auto_arena struct arena arena = {0};
	struct host_secrets secrets = decide(&arena, config, flow).secrets;

	return codec_pack(code_host_secrets, &secrets);
}

int supply_spool(const struct monitor_config *config, const struct flow *flow) {
	auto_arena struct arena arena = {0};

	if (decide(&arena, config, flow).secrets.swaps.count == 0)
		return -1;

	int fd = file_open_unnamed(config->spool_directory);
	return fd >= 0 ? fd : file_open_unnamed("/var/tmp");
}

const char *supply_signature(struct arena *arena, const struct monitor_config *config,
			     const struct flow *flow, const struct request *request) {
	struct host_secrets secrets = decide(arena, config, flow).secrets;

	vec_each (key, &secrets.aws_keys)
		if (key->number == request->number)
			return injection_sign(arena, config->injection, key, request->text,
					      request->date, request->hash);
	return NULL;
}

int supply_roots(void) {
	auto_arena struct arena arena = {0};
	struct error err;

	return crypto_load(&err) ? codec_pack(code_pem, &(const char *){tls_all_roots(&arena)})
				 : -1;
}

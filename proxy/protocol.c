/* protocol.c: the files that the parent hands to the worker. */
#include "proxy/protocol.h"

/* Field by field: a pointer would tell the worker where the parent's memory lies. */
static void code_upstream(struct codec *codec, struct upstream_proxy *proxy) {
	code_value(codec, proxy->host);
	code_value(codec, proxy->port);
	code_value(codec, proxy->tls);
	code_string(codec, &proxy->authorization);
}

void code_proxy_setup(struct codec *codec, void *value) {
	struct proxy_setup *setup = value;

	code_upstream(codec, &setup->for_tunnels);
	code_upstream(codec, &setup->for_plain_http);
	code_value(codec, setup->custom_http);
	code_value(codec, setup->custom_socks);
	code_value(codec, setup->max_terminated);
	code_value(codec, setup->handshake_timeout_ms);
	code_value(codec, setup->exact_host);
	code_value(codec, setup->normalize_paths);
	code_string(codec, &setup->stripped_headers);
	code_string(codec, &setup->roots);
}

static void code_swap(struct codec *codec, struct swap *swap) {
	code_string(codec, &swap->sentinel);
	code_string(codec, &swap->secret);
}

void code_host_secrets(struct codec *codec, void *value) {
	struct host_secrets *secrets = value;

	code_value(codec, secrets->pass_streaming);
	code_value(codec, secrets->pass_presigned);
	code_value(codec, secrets->pass_sigv4a);
	code_count(codec, &secrets->swaps);
	vec_each (swap, &secrets->swaps)
		code_swap(codec, swap);
	code_count(codec, &secrets->aws_keys);
	vec_each (key, &secrets->aws_keys) {
		code_value(codec, key->number);
		code_swap(codec, &key->id);
		code_string(codec, &key->session_token);
	}
}

void code_pem(struct codec *codec, void *value) {
	code_string(codec, value);
}

/* upstream.c: which proxy this machine itself must go through. */
#include "engine/policy/upstream.h"

#include "engine/settings/dialect.h"
#include "platform/base/text.h"

static bool find_proxy(struct arena *arena, const struct settings *settings, const char *given,
		       const char *variables, struct upstream_proxy *proxy, struct error *err) {
	strings names = strings_split(arena, variables, " ");
	const char *from = "network.parentProxy";

	vec_each (name, &names)
		if (given == NULL && (given = settings_control(settings, *name)) != NULL)
			from = *name;
	if (given == NULL || upstream_parse(arena, proxy, text_trim(arena, given), err))
		return true;
	error_set(err, 0, "cannot use the upstream proxy in %s: %s", from, err->text);
	return error_cure(err, "write it as http://HOST:PORT, or unset it");
}

bool upstream_find(struct arena *arena, const struct settings *settings, struct upstream *upstream,
		   struct error *err) {
	const char *http = settings_text(settings, KEY_SRT_PROXY_HTTP);
	const char *https = settings_text(settings, KEY_SRT_PROXY_HTTPS) ?: http;
	const char *bypass = settings_text(settings, KEY_SRT_NO_PROXY);

	if (bypass == NULL)
		bypass = settings_control(settings, "NO_PROXY")
				 ?: settings_control(settings, "no_proxy");
	*upstream = (struct upstream){.bypass = strings_split(arena, bypass ?: "", ", ")};
	if (!find_proxy(arena, settings, https, "https_proxy HTTPS_PROXY http_proxy HTTP_PROXY",
			&upstream->for_tunnels, err))
		return false;
	const char *variables = dialect_of(settings->options)->plain_http_proxy_variables;
	if (variables != NULL)
		return find_proxy(arena, settings, http, variables, &upstream->for_plain_http, err);
	upstream->for_plain_http = upstream->for_tunnels;
	return true;
}

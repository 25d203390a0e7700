/* check.c: what would happen, by the same functions that make it happen. */
#include "engine/explain/check.h"

#include <string.h>
#include <strings.h>

#include "engine/events/redact.h"
#include "engine/explain/preview.h"
#include "engine/explain/request_cure.h"
#include "engine/gate/gate.h"
#include "engine/policy/judge.h"
#include "engine/settings/describe.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/net/url_glob.h"
#include "platform/probe.h"

static struct verdict check_host(const struct settings *settings, const struct check *check) {
	const char *target = check->target;
	uint16_t port = text_starts(target, "http://") ? 80 : 443;
	struct host host;

	if (text_starts(target, "http://") || text_starts(target, "https://"))
		target = strchr(target, '/') + 2;
	size_t length = target != check->target ? strcspn(target, "/?#") : strlen(target);
	if (!host_parse(&host, target, length) &&
	    !host_parse_authority(&host, &port, target, length))
		return (struct verdict){DENY, REASON_MALFORMED};
	return hosts_judge(settings, &check->grants, &host, port);
}

static bool check_request(struct arena *arena, const struct settings *settings,
			  const struct check *check, struct check_result *result,
			  struct error *err) {
	strings words = strings_split(arena, check->target, " ");
	const char *url = words.count == 2 ? words.items[1] : "";
	bool secure = strncasecmp(url, "https://", strlen("https://")) == 0;
	uint16_t port = secure ? 443 : 80;
	struct host host;

	if (!secure && strncasecmp(url, "http://", strlen("http://")) != 0) {
		error_set(err, 0, "cannot check the request \"%s\"",
			  url_without_login(arena, check->target));
		return error_cure(err,
				  "give a method and a URL, as in: POST https://example.com/api");
	}
	const char *authority = strchr(url, '/') + 2;
	const char *path = authority + strcspn(authority, "/?#");
	const char *login = memrchr(authority, '@', (size_t)(path - authority));
	size_t length = strcspn(path, "?#");
	struct request_summary request = {
		words.items[0], length > 0 ? arena_strndup(arena, path, length) : "/",
		request_query_traits(
			arena_strndup(arena, path + length, strcspn(path + length, "#"))),
		length > MAX_URL_PATH ? DEFECT_LONG_PATH : DEFECT_NONE};

	authority = login != NULL ? login + 1 : authority;
	if (!host_parse_authority(&host, &port, authority, (size_t)(path - authority))) {
		result->verdict = (struct verdict){DENY, REASON_MALFORMED};
		return true;
	}
	struct verdict of_host = hosts_judge(settings, &check->grants, &host, port);
	struct request_verdict judged =
		requests_judge(arena, settings, of_host, &host, port, &request);
	result->verdict = judged.verdict;
	if (judged.verdict.decision == DENY && of_host.decision != DENY)
		result->cure = request_cure(arena, settings, &host, port, request.path, &judged);
	return true;
}

/* Globs are expanded as a command starts, so they decide nothing about a file that is not there. */
static const char *later_deny(struct arena *arena, const struct settings *settings,
			      enum key_id list, const char *path) {
	const struct entry *entry =
		file_type(path) == 0 ? settings_covering(settings, list, path_real(arena, path))
				     : NULL;

	if (entry == NULL)
		return NULL;
	return arena_printf(arena, "it does not exist; once it does, this will deny it: %s",
			    entry_origin(arena, settings, entry, ", "));
}

static bool check_path(struct arena *arena, const struct settings *settings,
		       const struct check *check, struct check_result *result, struct error *err) {
	struct verdict *verdict = &result->verdict;
	auto_preview struct preview preview;
	const char *path = path_expand_home(arena, check->target, settings->places.home);
	struct error unused;

	preview_build(&preview, settings);
	*err = preview.failure;
	if (path[0] != '/')
		path = path_join(arena, check->directory, path);

	if (text_equal(check->kind, "read"))
		*verdict = paths_judge_read(arena, preview.paths, path);
	else if (text_equal(check->kind, "write"))
		*verdict = paths_judge_write(arena, preview.paths, path);
	else
		*verdict = paths_judge_socket(arena, preview.paths, path,
					      settings_flag(settings, KEY_CONNECT_BROKER) &&
						      probe_broker(&unused));
	if (verdict->decision == ALLOW && !text_equal(check->kind, "socket") &&
	    !settings_flag(settings, KEY_FILESYSTEM_DISABLED))
		result->cure = later_deny(
			arena, settings,
			text_equal(check->kind, "read") ? KEY_DENY_READ : KEY_DENY_WRITE, path);
	return err->text[0] == '\0';
}

bool check_run(struct arena *arena, const struct settings *settings, const struct check *check,
	       struct check_result *result, struct error *err) {
	*result = (struct check_result){.is_command = text_equal(check->kind, "command")};
	if (!settings_usable(settings, err))
		return false;
	if (!text_among(check->kind, CHECK_KINDS) ||
	    (check->target[0] == '\0' && !result->is_command)) {
		error_set(err, 0, "cannot check \"%s %s\"", check->kind, check->target);
		return error_cure(err, "give read, write or socket and a path; host and a name; "
				       "request, a method and a URL; or command and a line");
	}
	if (result->is_command) {
		struct call call = {check->target, check->directory, check->retry, check->hosts};
		struct ruling ruling =
			gate_rule(arena, settings, &call, gate_probe(arena, settings));

		result->verdict = ruling.verdict;
		result->sandboxed = ruling.sandboxed;
	} else if (text_equal(check->kind, "host")) {
		result->verdict = check_host(settings, check);
		if (result->verdict.has_rules && result->verdict.decision == ALLOW)
			result->cure = "its requests are judged one by one: cordon check request "
				       "METHOD URL";
	} else if (text_equal(check->kind, "request")) {
		return check_request(arena, settings, check, result, err);
	} else {
		return check_path(arena, settings, check, result, err);
	}
	return true;
}

cJSON *check_json(const struct settings *settings, const struct check_result *result) {
	cJSON *json = must(cJSON_CreateObject());

	json_put_text(json, "verdict", decision_name(result->verdict.decision));
	json_put_text(json, "reason", result->verdict.reason);
	cJSON_AddItemToObject(json, "origin", entry_origin_json(settings, result->verdict.entry));
	if (result->cure != NULL)
		json_put_text(json, "cure", result->cure);
	if (result->is_command)
		cJSON_AddBoolToObject(json, "sandboxed", result->sandboxed);
	return json;
}

const char *check_line(struct arena *arena, const struct check_result *result) {
	const char *placement = result->sandboxed ? " (sandboxed)" : " (unsandboxed)";

	return arena_printf(arena, "%s%s: %s", decision_name(result->verdict.decision),
			    result->is_command ? placement : "", result->verdict.reason);
}

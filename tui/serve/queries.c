/* queries.c: the "check" and "config" methods, which may have to walk the disk. */
#include "tui/serve/queries.h"

#include "engine/explain/overview_json.h"
#include "engine/explain/snapshot.h"
#include "platform/base/path.h"
#include "platform/base/task.h"
#include "platform/base/text.h"

enum { MAX_QUERIES = 256 };

struct query {
	struct rpc *rpc;
	cJSON *id;
};

static void reply(void *context, struct snapshot *snapshot) {
	struct query *query = context;
	const struct snapshot_check *check = snapshot->checks.items;

	if (snapshot->settings == NULL || !settings_usable(snapshot->settings, &snapshot->err))
		rpc_fail(query->rpc, query->id, RPC_FAILED, "%s", snapshot->err.text);
	else if (check == NULL)
		rpc_reply(query->rpc, query->id, overview_json(snapshot->preview.paths));
	else if (check->answered)
		rpc_reply(query->rpc, query->id, check_json(snapshot->settings, &check->result));
	else
		rpc_fail(query->rpc, query->id, RPC_FAILED, "%s", check->err.text);
	snapshot_destroy(snapshot);
	cJSON_Delete(query->id);
	free(query);
}

static void start(struct rpc *rpc, uv_loop_t *loop, const cJSON *id, struct snapshot *snapshot) {
	if (tasks_pending() >= MAX_QUERIES) {
		rpc_fail(rpc, id, RPC_FAILED,
			 "%d requests are looking at the disk already; wait for one to end",
			 MAX_QUERIES);
		snapshot_destroy(snapshot);
		return;
	}

	struct query *query = xcalloc(1, sizeof(*query));
	*query = (struct query){rpc, cJSON_Duplicate(id, false)};
	snapshot_start(loop, snapshot, reply, query);
}

/* {"command": LINE}, {"host": HOST} and {"url": URL} are short for a kind and a target. */
static const char *kind_of_check(const cJSON *params) {
	if (json_text(params, "kind") != NULL)
		return json_text(params, "kind");
	if (json_get(params, "command") != NULL)
		return "command";
	if (json_get(params, "url") != NULL)
		return "request";
	return json_get(params, "host") != NULL ? "host" : "";
}

static const char *target_of_check(struct arena *arena, const cJSON *params, const char *kind) {
	const char *target = json_text(params, "target") ?: json_text(params, kind);
	const char *method = json_text(params, "method");

	if (text_equal(kind, "request") && method != NULL)
		return arena_printf(arena, "%s %s", method,
				    target ?: json_text_or_empty(params, "url"));
	return target ?: json_text(params, "path");
}

void query_check(struct rpc *rpc, const struct session *session, const struct settings *settings,
		 const cJSON *id, const cJSON *params) {
	auto_arena struct arena arena = {0};
	const char *kind = kind_of_check(params);
	struct check check = {
		kind,
		target_of_check(&arena, params, kind),
		path_absolute(&arena, settings->places.working, json_text(params, "cwd") ?: "."),
		session_grants(session),
		json_flag(params, "dangerouslyDisableSandbox"),
		json_strings(&arena, params, "hosts"),
	};

	if (check.target == NULL || !text_among(kind, CHECK_KINDS)) {
		rpc_fail(rpc, id, RPC_PARAMS,
			 "check needs a target, and a kind out of: " CHECK_KINDS);
		return;
	}

	struct snapshot *snapshot = snapshot_create(settings->options);
	snapshot_add_check(snapshot, &check);
	start(rpc, session->loop, id, snapshot);
}

void query_config(struct rpc *rpc, const struct session *session, const struct settings *settings,
		  const cJSON *id) {
	struct snapshot *snapshot = snapshot_create(settings->options);

	snapshot->wants_preview = true;
	start(rpc, session->loop, id, snapshot);
}

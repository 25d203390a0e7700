/* gate.c: no line gets a denied command past the gate, or out of the sandbox. Nothing is run. */
#include "engine/gate/gate.h"

#include "tests/fuzz/fuzz.h"

static const char RULES[] =
	"{\"sandbox\": {\"enabled\": true, \"excludedCommands\": [\"docker *\"]},"
	" \"permissions\": {\"allow\": [\"Bash(make *)\", \"Bash(npm test:*)\"],"
	"  \"ask\": [\"Bash(git * --force)\"],"
	"  \"deny\": [\"Bash(forbidden *)\", \"Read(.env)\", \"Edit(./locked/**)\"]}}";

static const char *const VARIANTS[] = {
	"{}",
	"{\"sandbox\": {\"autoAllowBashIfSandboxed\": false}}",
	"{\"sandbox\": {\"autoAllowBashIfSandboxed\": false},"
	" \"permissions\": {\"defaultMode\": \"acceptEdits\"}}",
	"{\"permissions\": {\"defaultMode\": \"plan\","
	" \"blockReadsOutsideWorkingDirectories\": true}}",
};

static const struct settings *settings_for(size_t variant) {
	static struct arena arena;
	static struct settings_options options[COUNT(VARIANTS)];
	static struct settings *loaded[COUNT(VARIANTS)];
	struct error err;

	if (loaded[variant] == NULL) {
		vec_push(&arena, &options[variant].flag_settings, RULES);
		vec_push(&arena, &options[variant].flag_settings, VARIANTS[variant]);
		loaded[variant] = settings_load(&options[variant], NULL, &err);
		require(loaded[variant] != NULL && settings_usable(loaded[variant], &err));
	}
	return loaded[variant];
}

static struct ruling rule_on(struct arena *arena, const struct settings *settings,
			     const char *line) {
	struct call call = {line, settings->places.working};
	struct ruling ruling = gate_rule(arena, settings, &call, NULL);

	require(ruling.verdict.reason != NULL);
	return ruling;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	const char *line = fuzz_text(&arena, data, size);
	const struct settings *settings = settings_for(size % COUNT(VARIANTS));

	rule_on(&arena, settings, line);
	require(rule_on(&arena, settings, arena_printf(&arena, "forbidden x\n%s", line))
			.verdict.decision != ALLOW);
	require(rule_on(&arena, settings, arena_printf(&arena, "unlisted; docker ps\n%s", line))
			.sandboxed);
	return 0;
}

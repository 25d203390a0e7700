/*
 * ask.c: asking git, confined, what its files say.
 *
 * Only git reads its files just as git does. But a command may have written them, so it runs as a
 * reader, which cannot start the programs that they name.
 */
#include "engine/git/ask.h"

#include "platform/base/fd.h"
#include "platform/base/programs.h"
#include "platform/base/text.h"
#include "platform/reader.h"

enum { MAX_ANSWER = 512 << 20 };

/* The system's first: PATH may lead into the project, or to a wrapper. */
static const char *git_program(struct arena *arena) {
	return program_find(arena, "/usr/bin/git") ?: program_find(arena, "git");
}

static strings environment_for(struct arena *arena, const struct git_question *question) {
	strings passed = strings_split(
		arena, "XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM",
		" ");
	strings all = {0};

	vec_push(arena, &all, question->root != NULL ? "GIT_DIR=.git" : "GIT_DIR=/dev/null");
	if (question->home == NULL) {
		vec_push(arena, &all, "GIT_CONFIG_NOSYSTEM=1");
		return all;
	}
	vec_push(arena, &all, arena_printf(arena, "HOME=%s", question->home));
	vec_each (name, &passed)
		if (env_value(*name) != NULL)
			vec_push(arena, &all,
				 arena_printf(arena, "%s=%s", *name, env_value(*name)));
	return all;
}

enum git_result git_ask(const struct git_question *question, struct buffer *answer,
			struct error *err) {
	auto_arena struct arena arena = {0};
	auto_close int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	const char *program = git_program(&arena);
	struct reader reader = {.environment = environment_for(&arena, question),
				.directory = question->root ?: question->edits ?: "/", .edits = question->edits != NULL,
				.input = question->input >= 0 ? question->input : nothing,
				.limit = MAX_ANSWER};

	if (program == NULL)
		return GIT_MISSING;
	vec_push(&arena, &reader.argv, program);
	vec_push(&arena, &reader.argv, "-c");
	vec_push(&arena, &reader.argv, "core.fsmonitor=");
	for (const char *const *word = question->arguments; *word != NULL; word++)
		vec_push(&arena, &reader.argv, *word);

	int status = reader_run(&reader, answer, err);
	if (status < 0)
		return GIT_FAILED;
	return status == 0 ? GIT_ANSWERED : GIT_REFUSED;
}

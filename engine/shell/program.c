/* program.c: the shell that runs a line of text. */
#include "engine/shell/program.h"

#include <unistd.h>

#include "platform/base/path.h"
#include "platform/base/programs.h"
#include "platform/base/text.h"

const char *shell_program(struct arena *arena) {
	const char *candidates[] = {env_value("CLAUDE_CODE_SHELL"), env_value("SHELL"), "bash",
				    "/bin/bash"};

	for (size_t i = 0; i < COUNT(candidates); i++) {
		const char *found =
			candidates[i] != NULL && text_among(path_name(candidates[i]), "bash zsh")
				? program_find(arena, candidates[i])
				: NULL;

		if (found != NULL)
			return found;
	}
	return "/bin/sh";
}

strings shell_arguments(struct arena *arena, const char *line) {
	strings argv = {0};

	vec_push(arena, &argv, shell_program(arena));
	vec_push(arena, &argv, "-c");
	if (line[0] == '-' || line[0] == '+')
		vec_push(arena, &argv, "--");
	vec_push(arena, &argv, line);
	return argv;
}

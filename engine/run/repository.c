/* repository.c: what a repository that the command created would make the host run. */
#include "engine/run/repository.h"

#include "engine/git/config.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static bool runs_a_program(const struct git_setting *setting) {
	static const char names[] =
		"fsmonitor hookspath sshcommand editor pager askpass gitproxy helper program "
		"command "
		"cmd textconv external driver uploadpack receivepack alternaterefscommand";

	return text_among(setting->section, "alias filter include includeif pager") ||
	       text_among(setting->name, names);
}

void repository_inspect_new(struct report *report, const char *git) {
	auto_arena struct arena arena = {0};
	strings suspects = {0};
	strings hooks = directory_names(&arena, path_join(&arena, git, "hooks"));
	git_settings config = git_read_config(&arena, path_join(&arena, git, "config"));
	if (!S_ISDIR(file_type(git)))
		vec_push(&arena, &suspects, "a .git that points elsewhere");
	vec_each (hook, &hooks)
		if (!text_ends(*hook, ".sample"))
			vec_push(&arena, &suspects, arena_printf(&arena, ".git/hooks/%s", *hook));
	vec_each (setting, &config)
		if (runs_a_program(setting))
			strings_add(&arena, &suspects,
				    arena_printf(&arena, "%s.%s", setting->section, setting->name));
	if (suspects.count > 0)
		report_note(report, git,
			    "the command created a repository that makes git run "
			    "programs (%.600s); read those before you run git here",
			    strings_join(&arena, &suspects, ", "));
}

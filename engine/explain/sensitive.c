/* sensitive.c: where a write leads to code that runs on the host. */
#include "engine/explain/sensitive.h"

#include "engine/policy/protected.h"
#include "platform/base/directory.h"
#include "platform/base/path.h"
#include "platform/base/programs.h"
#include "platform/base/text.h"

/* Below the home directory: where tools keep the programs, plugins and packages that they run. */
#define TOOL_HOMES                                                                                 \
	".cargo .rustup .gradle .m2 .sdkman go .npm .nvm .yarn .bun .deno .gem .rbenv .pyenv "     \
	".asdf .conda .pip .ipython .jupyter .docker .kube .aws .emacs.d .oh-my-zsh "              \
	".vscode-server .agents .local/lib .local/share/nvim .local/share/pnpm .local/share/uv "   \
	".local/share/mise .local/share/opencode .config/pip .config/go .config/gh .config/tmux "  \
	".config/Code .config/emacs .config/zsh .config/cordon .cache/pre-commit "                 \
	".cache/go-build .cache/pip .cache/uv .cache/node .cache/opencode .cache/ms-playwright "   \
	".gdbinit .emacs .yarnrc .yarnrc.yml .mavenrc .inputrc"

bool is_dangerous_name(const char *name) {
	return text_among(name, PROTECTED_FILES " " EDITOR_DIRECTORIES " " OTHER_AGENTS
						" .git .claude .claude.json");
}

bool has_dangerous_name(const strings *names) {
	vec_each (name, names)
		if (is_dangerous_name(*name))
			return true;
	return false;
}

strings sensitive_places(struct arena *arena, const struct places *places) {
	strings names = strings_split(arena, HOME_DIRECTORIES " " HOME_FILES " " TOOL_HOMES, " ");
	strings programs = program_directories(arena);
	strings all = strings_split(arena, "/etc /usr /boot /dev /proc /sys /var/spool", " ");

	vec_each (name, &names)
		vec_push(arena, &all, path_join(arena, places->home, *name));
	vec_each (directory, &programs)
		vec_push(arena, &all, *directory);
	vec_push(arena, &all, path_parent(arena, places->cache)); /* other projects' caches */
	vec_push(arena, &all, places->state);
	return all;
}

bool is_sensitive(struct arena *arena, const struct places *places, const char *path) {
	strings above = strings_split(arena, path, "/");
	strings inside = directory_names(arena, path);
	strings sensitive = sensitive_places(arena, places);

	if (has_dangerous_name(&above) || has_dangerous_name(&inside))
		return true;
	vec_each (place, &sensitive) {
		const char *real = path_real(arena, *place);

		if (path_within(path, real) || path_within(real, path))
			return true;
	}
	return false;
}

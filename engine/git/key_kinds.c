/* key_kinds.c: what git's configuration keys mean for the host. */
#include "engine/git/key_kinds.h"

#include <string.h>

#include "platform/base/text.h"

/* Remembered answers hold only these keys, so a new one needs a new version in memo.c. */
static const char *const patterns[] = {
	[GIT_KEY_INCLUDE] = "include.path includeif.*.path",
	[GIT_KEY_HOOKS] = "core.hookspath",
	[GIT_KEY_COMMAND] =
		"core.fsmonitor core.editor core.pager core.askpass core.gitproxy sequence.editor "
		"pager.* interactive.difffilter diff.external diff.*.textconv filter.*.clean "
		"filter.*.smudge filter.*.process merge.*.driver difftool.*.path mergetool.*.path "
		"browser.*.path "
		"man.*.path credential*.helper gpg*.program remote.*.uploadpack "
		"remote.*.receivepack sendemail*.smtpserver imap.tunnel instaweb.httpd "
		"*command *cmd *hook",
	[GIT_KEY_ALIAS] = "alias.* submodule.*.update",
	[GIT_KEY_TEMPLATE] = "init.templatedir",
	[GIT_KEY_ATTRIBUTES] = "core.attributesfile",
	[GIT_KEY_EXCLUDES] = "core.excludesfile",
	[GIT_KEY_REMOTE] = "remote.*.url remote.*.pushurl",
	[GIT_KEY_WORK_TREE] = "core.worktree",
	[GIT_KEY_SUBMODULE] = "submodule.*.path",
	[GIT_KEY_WORKTREE_CONFIG] = "extensions.worktreeconfig",
};

bool git_key_matches(const char *key, const char *list) {
	char pattern[64];

	for (size_t length; *list != '\0'; list += length + (list[length] == ' ')) {
		length = strcspn(list, " ");
		text_copy(pattern, length < sizeof(pattern) ? length + 1 : sizeof(pattern), list);
		if (text_wildcard(pattern, key))
			return true;
	}
	return false;
}

enum git_key_kind git_key_kind(const char *key) {
	for (size_t kind = COUNT(patterns) - 1; kind > GIT_KEY_OTHER; kind--)
		if (git_key_matches(key, patterns[kind]))
			return (enum git_key_kind)kind;
	return GIT_KEY_OTHER;
}

bool git_key_is_routine(const char *key, const char *value) {
	static const char routine[] =
		"core.repositoryformatversion core.filemode core.bare core.logallrefupdates "
		"core.ignorecase core.precomposeunicode core.symlinks core.sparsecheckout "
		"core.sparsecheckoutcone index.sparse extensions.objectformat "
		"extensions.refstorage "
		"extensions.worktreeconfig extensions.relativeworktrees remote.*.fetch "
		"remote.*.mirror remote.*.tagopt remote.*.promisor remote.*.partialclonefilter "
		"core.sharedrepository receive.denynonfastforwards extensions.partialclone "
		"branch.*.merge branch.*.rebase submodule*.active user.name user.email";

	/* HELPER::ADDRESS runs a program, and with "ext" any. */
	if (git_key_matches(key, "remote.*.url submodule.*.url branch.*.remote"))
		return !text_starts(value + strcspn(value, ":"), "::");
	return git_key_matches(key, routine);
}

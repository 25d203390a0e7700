/* system_files.c: the system's files, where a command must see others than the host's. */
#include "engine/run/system_files.h"

#include <limits.h>
#include <unistd.h>

#include "engine/run/environment.h"
#include "engine/secrets/roots.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_SYSTEM_FILE = 1 << 20 };

static void replace(struct paths *paths, const char *path, const char *content) {
	struct resolved real = paths_resolve(paths, path);

	if (S_ISREG(real.type) || text_equal(path, TRUST_BUNDLE))
		paths_add_content(paths, real.path, content);
}

/* Every name, even one in the host's own hosts file, must reach our name server. */
void system_files_redirect_lookups(struct paths *paths) {
	struct arena *arena = &paths->arena;
	strings lines = strings_split(
		arena, file_text(arena, "/etc/nsswitch.conf", MAX_SYSTEM_FILE) ?: "", "\n");
	char hostname[HOST_NAME_MAX + 1] = "";

	vec_each (line, &lines)
		if (text_starts(text_trim(arena, *line), "hosts"))
			*line = "";
	vec_push(arena, &lines, "hosts: files dns\n");
	gethostname(hostname, sizeof(hostname) - 1);
	replace(paths, "/etc/nsswitch.conf", strings_join(arena, &lines, "\n"));
	replace(paths, "/etc/resolv.conf", "nameserver 127.0.0.1\nsearch .\n");
	replace(paths, "/etc/hosts",
		arena_printf(arena,
			     "127.0.0.1 localhost\n::1 localhost ip6-localhost "
			     "ip6-loopback\n" HOST_NAME_ADDRESS " %s\n",
			     hostname));
}

/* It takes $ftp_proxy for an HTTP proxy, and gives up. The broker carries it as it is. */
void system_files_steer_wget(struct paths *paths) {
	const char *content = file_text(&paths->arena, "/etc/wgetrc", MAX_SYSTEM_FILE);

	if (content != NULL)
		replace(paths, "/etc/wgetrc",
			arena_printf(&paths->arena, "%s\nftp_proxy =\n", content));
}

/* Inside, root's files seem to belong to nobody, and ssh refuses to include such a file. */
void system_files_adopt_ssh(struct paths *paths) {
	static const char directory[] = "/etc/ssh/ssh_config.d";
	strings names = geteuid() != 0 ? directory_names(&paths->arena, directory) : (strings){0};

	vec_each (name, &names) {
		const char *path = path_join(&paths->arena, directory, *name);
		const char *content = file_text(&paths->arena, path, MAX_SYSTEM_FILE);

		if (content != NULL)
			replace(paths, path, content);
	}
}

void system_files_trust(struct paths *paths, const struct tls_authority *authority) {
	auto_buffer struct buffer pem = {0};

	tls_authority_export(authority, &pem);

	strings roots = tls_root_files(&paths->arena);
	settings_each (entry, paths->settings, KEY_TLS_EXTRA_ROOTS)
		vec_push(&paths->arena, &roots, entry->path);
	vec_each (file, &roots)
		tls_append_certificates(&pem, *file);

	const char *bundle = buffer_copy(&paths->arena, &pem);
	replace(paths, TRUST_BUNDLE, bundle);
	if (tls_system_bundle() != NULL)
		replace(paths, tls_system_bundle(), bundle);
}

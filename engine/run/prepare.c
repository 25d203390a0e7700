/* prepare.c: from the settings to the plan of one sandbox. */
#include <string.h>
#include <unistd.h>

#include "engine/run/parts.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/probe.h"

enum { MAX_SYSTEM_FILE = 1 << 20 };

static void show_content(struct run *run, const char *path, const char *content) {
	struct resolved real = path_resolve(&run->arena, path);

	if (S_ISREG(real.type) || text_equal(path, TRUST_BUNDLE))
		paths_add(run->paths,
			  (struct path_rule){RULE_CONTENT, real.path, NULL, "the sandbox's own",
					     .unlisted = true, .content = content,
					     .content_size = strlen(content)});
}

/* Every name, even one in the host's own hosts file, must reach our name server. */
static void redirect_lookups(struct run *run) {
	struct arena *arena = &run->arena;
	strings lines = strings_split(
		arena, file_text(arena, "/etc/nsswitch.conf", MAX_SYSTEM_FILE) ?: "", "\n");
	char hostname[HOST_NAME_MAX + 1] = "";

	vec_each (line, &lines)
		if (text_starts(text_trim(arena, *line), "hosts"))
			*line = "";
	vec_push(arena, &lines, "hosts: files dns\n");
	gethostname(hostname, sizeof(hostname) - 1);
	show_content(run, "/etc/nsswitch.conf", strings_join(arena, &lines, "\n"));
	show_content(run, "/etc/resolv.conf", "nameserver 127.0.0.1\nsearch .\n");
	show_content(run, "/etc/hosts",
		     arena_printf(arena,
				  "127.0.0.1 localhost\n::1 localhost ip6-localhost "
				  "ip6-loopback\n127.0.1.1 %s\n",
				  hostname));
}

/* Inside, root's files seem to belong to nobody, and ssh refuses to include such a file. */
static void adopt_ssh_configuration(struct run *run) {
	static const char directory[] = "/etc/ssh/ssh_config.d";
	strings names = geteuid() != 0 ? directory_names(&run->arena, directory) : (strings){0};

	vec_each (name, &names) {
		const char *path = path_join(&run->arena, directory, *name);
		const char *content = file_text(&run->arena, path, MAX_SYSTEM_FILE);

		if (content != NULL)
			show_content(run, path, content);
	}
}

static bool show_trust_bundle(struct run *run) {
	auto_buffer struct buffer pem = {0};

	if (!network_export_authority(run->network, &pem))
		return false;

	strings roots = tls_root_files(&run->arena);
	settings_each (entry, run->settings, KEY_TLS_EXTRA_ROOTS)
		vec_push(&run->arena, &roots, entry->path);
	vec_each (file, &roots)
		tls_append_certificates(&pem, *file);

	const char *bundle = buffer_copy(&run->arena, &pem);
	show_content(run, TRUST_BUNDLE, bundle);
	if (tls_system_bundle() != NULL)
		show_content(run, tls_system_bundle(), bundle);
	return true;
}

bool run_connects_directly(const struct run *run) {
	return run->plan.switches.broker &&
	       settings_first(run->settings, KEY_HTTP_PROXY_PORT) == NULL &&
	       settings_first(run->settings, KEY_SOCKS_PROXY_PORT) == NULL;
}

static void set_switches(struct run *run) {
	const struct settings *settings = run->settings;
	struct plan_switches *switches = &run->plan.switches;
	struct error err;
	bool can_listen = (run->options->trace || settings_flag(settings, KEY_CONNECT_BROKER)) &&
			  probe_broker(&err);

	*switches = (struct plan_switches){
		.broker = can_listen && settings_flag(settings, KEY_CONNECT_BROKER),
		.trace_writes = can_listen && run->options->trace,
		.all_unix_sockets = settings_flag(settings, KEY_ALL_UNIX_SOCKETS),
		.nested_namespaces = settings_flag(settings, KEY_NESTED_NAMESPACES) ||
				     settings_flag(settings, KEY_SRT_NESTED_NAMESPACES),
		.host_processes = settings_flag(settings, KEY_WEAKER_NESTED),
		.foreground = relay_starts_in_foreground(),
		.limits = {settings_number(settings, KEY_LIMIT_PROCESSES),
			   settings_number(settings, KEY_LIMIT_MEMORY),
			   settings_number(settings, KEY_LIMIT_FILE_SIZE),
			   settings_number(settings, KEY_LIMIT_CPU)},
	};
	vec_each (rule, &run->paths->rules)
		switches->trace_reads |=
			(*rule)->kind == RULE_DENY_READ || (*rule)->kind == RULE_BLOCK;
	if (run->options->trace && !can_listen)
		say("paths are not traced: %s; %s", err.text, err.cure);
	if (switches->limits.processes > 0 && geteuid() == 0)
		run_say(run, "the kernel may exempt root from cordon.limits.processes; run as an "
			     "ordinary user to be sure of it");
	network_plan_ports(run->network, switches);
}

static void warn(struct run *run) {
	const struct path_rule *hider = paths_state(run->paths, run->plan.directory).hidden;

	vec_each (warning, &run->paths->warnings)
		run_say(run, "%s", *warning);
	vec_each (warning, &run->secrets.warnings)
		run_say(run, "%s", *warning);
	if (hider != NULL && hider->entry != NULL && !run->settings_options.srt)
		run_say(run,
			"the working directory is hidden by %s; to show it, add it to "
			"sandbox.filesystem.allowRead",
			entry_origin(&run->arena, run->settings, hider->entry, ", "));
}

bool run_prepare(struct run *run, struct error *err) {
	auto_free char *directory = getcwd(NULL, 0);

	if (directory == NULL) {
		error_set(err, errno, "cannot find the current directory");
		return error_cure(err, "change to a directory that exists");
	}
	run->paths = paths_build(run->settings, true, err);
	if (run->paths == NULL ||
	    !secrets_prepare(&run->secrets, run->paths, client_state(run->client)->key, err))
		return false;
	run->network = network_create(run, err);
	if (run->network == NULL)
		return false;

	run->plan.argv = run->options->argv;
	run->plan.directory = arena_strdup(&run->arena, directory);
	run->plan.unix_sockets = paths_socket_patterns(&run->arena, run->paths);
	set_switches(run);
	if (run_connects_directly(run))
		redirect_lookups(run);
	adopt_ssh_configuration(run);
	run->plan.environment = environment_sandboxed(run, show_trust_bundle(run));
	paths_lay_out(run->paths, &run->plan);
	warn(run);
	return true;
}

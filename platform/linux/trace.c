/* trace.c: telling Cordon which paths a command tries. It watches, and decides nothing. */
#include "platform/linux/trace.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/copier.h"

/* Empty for any address but a Unix socket's path. */
static bool read_socket_path(const struct caller *caller, char path[PATH_MAX]) {
	const __u64 *arguments = caller->call.data.args;
	struct sockaddr_un address = {0};
	socklen_t size = (socklen_t)arguments[2];

	if (size > sizeof(address) || !caller_read(caller, arguments[1], &address, size))
		return false;
	if (address.sun_family == AF_UNIX)
		memcpy(path, address.sun_path, sizeof(address.sun_path));
	return true;
}

/* path comes zeroed, and stays so if the call names none. */
static bool read_path(const struct caller *caller, const struct file_call *call,
		      char path[PATH_MAX]) {
	uint64_t address = call->path != NO_ARGUMENT ? caller->call.data.args[call->path] : 0;

	if (call->number == SYS_bind)
		return read_socket_path(caller, path);
	return address == 0 || caller_read_string(caller, address, path, PATH_MAX);
}

/* NULL for what has no place in the file system, such as a pipe. */
static const char *path_of_descriptor(struct arena *arena, const struct caller *caller, int fd) {
	const char *entry = fd == AT_FDCWD ? "cwd" : arena_printf(arena, "fd/%d", fd);
	const char *path = path_link_text(arena, caller_proc_path(arena, caller, entry));

	return path != NULL && path[0] == '/' ? path : NULL;
}

/* Its path cannot tell: an inherited descriptor is on the host's mount. */
static bool is_read_only(const struct caller *caller, int fd) {
	auto_close int copy = caller_take_fd(caller, fd);

	return on_read_only_mount(copy);
}

static bool follows_link(const struct caller *caller, const struct file_call *call) {
	return call->link_flags == 0 ||
	       (call->link_flags != NEVER_FOLLOWS &&
		!(caller->call.data.args[call->link_flags] & AT_SYMLINK_NOFOLLOW));
}

/* The absolute path that the call needs access to, or NULL. */
static const char *find_path(struct arena *arena, const struct caller *caller,
			     const struct file_call *call) {
	char given[PATH_MAX] = "";
	int fd = call->directory == NO_ARGUMENT ? AT_FDCWD
						: (int)caller->call.data.args[call->directory];

	if (!read_path(caller, call, given))
		return NULL;
	if (given[0] == '\0')
		return call->intent == FILE_WRITE && is_read_only(caller, fd)
			       ? path_of_descriptor(arena, caller, fd)
			       : NULL;

	const char *base = given[0] == '/' ? "" : path_of_descriptor(arena, caller, fd);
	if (base == NULL)
		return NULL;

	const char *path =
		base[0] == '\0' ? arena_strdup(arena, given) : path_join(arena, base, given);
	/* A link is as writable as its directory, wherever it leads. */
	return !follows_link(caller, call) && S_ISLNK(file_type(path)) ? path_parent(arena, path)
								       : path;
}

static void report(const struct caller *caller, const struct file_call *call, bool with_reads,
		   struct outbox *outbox) {
	auto_arena struct arena arena = {0};
	enum file_intent intent = file_call_intent(caller, call);
	const char *path =
		intent != FILE_READ || with_reads ? find_path(&arena, caller, call) : NULL;

	if (path == NULL)
		return;

	struct sandbox_event event = {.kind = SANDBOX_FILE_CALL, .number = (int)intent};
	text_copy(event.path, sizeof(event.path), path);
	text_copy(event.call, sizeof(event.call), call->name);
	caller_name(caller, event.process);
	outbox_post(outbox, &event);
}

bool trace_file_call(const struct caller *caller, const struct plan *plan, struct outbox *outbox) {
	bool found = false;

	if (!(caller->call.data.arch & __AUDIT_ARCH_64BIT))
		return false; /* no 32-bit file call is trapped */
	for (size_t i = 0; i < COUNT(file_calls); i++) {
		if (file_calls[i].number == caller->call.data.nr) {
			if (plan->switches.trace_writes)
				report(caller, &file_calls[i], plan->switches.trace_reads, outbox);
			found = true;
		}
	}
	if (found && !copier_take(caller))
		caller_continue(caller);
	return found;
}

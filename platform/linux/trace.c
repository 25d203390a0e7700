/* trace.c: telling Cordon which paths a command tries. It watches, and decides nothing. */
#include <fcntl.h>
#include <linux/audit.h>

#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/caller.h"
#include "platform/linux/copier.h"
#include "platform/linux/filecalls.h"
#include "platform/linux/outbox.h"

enum file_intent file_call_intent(const struct caller *caller, const struct file_call *call) {
	if (call->intent != FILE_READ)
		return call->intent;

	uint64_t flags = caller->call.data.args[call->path + 1];

	if (call->number == SYS_openat2 && !caller_read(caller, flags, &flags, sizeof(flags)))
		return FILE_READ;
	if (flags & O_CREAT)
		return flags & O_EXCL ? FILE_CREATE : FILE_WRITE_OR_CREATE;
	return (flags & O_ACCMODE) != O_RDONLY ? FILE_WRITE : FILE_READ;
}

static void report(const struct caller *caller, const struct file_call *call,
		   const struct plan *plan, struct outbox *outbox) {
	auto_arena struct arena arena = {0};
	const __u64 *arguments = caller->call.data.args;
	enum file_intent intent = file_call_intent(caller, call);
	struct sandbox_event event = {.kind = SANDBOX_FILE_CALL, .number = (int)intent};

	if ((intent == FILE_READ && !plan->switches.trace_reads) ||
	    !caller_read_string(caller, arguments[call->path], event.path, sizeof(event.path)) ||
	    event.path[0] == '\0')
		return;
	if (event.path[0] != '/') {
		int fd =
			call->directory == NO_ARGUMENT ? AT_FDCWD : (int)arguments[call->directory];
		const char *entry = fd == AT_FDCWD ? "cwd" : arena_printf(&arena, "fd/%d", fd);
		const char *base = path_link_text(&arena, caller_proc_path(&arena, caller, entry));

		if (base == NULL || base[0] != '/')
			return;
		text_copy(event.path, sizeof(event.path), path_join(&arena, base, event.path));
	}
	caller_name(caller, event.process);
	text_copy(event.call, sizeof(event.call), call->name);
	outbox_post(outbox, &event);
}

bool trace_file_call(const struct caller *caller, const struct plan *plan, struct outbox *outbox) {
	bool found = false;

	if (!(caller->call.data.arch & __AUDIT_ARCH_64BIT))
		return false; /* of the 32-bit calls, only connect is trapped */
	for (size_t i = 0; i < COUNT(file_calls); i++) {
		if (file_calls[i].number == caller->call.data.nr) {
			if (plan->switches.trace_writes)
				report(caller, &file_calls[i], plan, outbox);
			found = true;
		}
	}
	if (found && !copier_take(caller))
		caller_continue(caller);
	return found;
}

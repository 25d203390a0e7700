/* unixsock.c: telling a command's own Unix sockets, and the allowed ones, from the host's. */
#include "platform/linux/unixsock.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/caller.h"
#include "platform/linux/outbox.h"

/* The device that the mount table gives for fd. On btrfs and overlays, stat() gives another. */
static dev_t mount_device(int fd) {
	auto_arena struct arena arena = {0};
	const char *table = file_text(&arena, "/proc/self/mountinfo", 64 << 20);
	struct statx info;

	if (table == NULL || statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &info) != 0)
		return 0;
	for (const char *line = table; line != NULL; line = strchr(line + 1, '\n')) {
		char *next;

		if (strtoull(line, &next, 10) != info.stx_mnt_id)
			continue;
		(void)!strtoull(next, &next, 10); /* the parent */
		unsigned major = (unsigned)strtoul(next, &next, 10);
		return makedev(major, (unsigned)strtoul(next + 1, NULL, 10));
	}
	return 0;
}

static bool describes(struct nlmsghdr *message, int fd, const struct stat *file) {
	size_t skipped = NLMSG_LENGTH(sizeof(struct unix_diag_msg));
	struct rtattr *field = (void *)((char *)message + skipped);

	for (size_t left = message->nlmsg_len - skipped; RTA_OK(field, left);
	     field = RTA_NEXT(field, left)) {
		const struct unix_diag_vfs *bound = RTA_DATA(field);

		if (field->rta_type != UNIX_DIAG_VFS || bound->udiag_vfs_ino != (__u32)file->st_ino)
			continue;
		dev_t device = makedev(bound->udiag_vfs_dev >> 20, bound->udiag_vfs_dev & 0xfffff);
		return device == file->st_dev || device == mount_device(fd);
	}
	return false;
}

/* Whether a socket of this network namespace listens on the file: 1, 0, or -1 for no answer. */
static int listens_here(int fd, const struct stat *file) {
	struct {
		struct nlmsghdr header;
		struct unix_diag_req request;
	} query = {
		{sizeof(query), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
		{.sdiag_family = AF_UNIX,
		 .udiag_states = 1 << TCP_LISTEN,
		 .udiag_show = UDIAG_SHOW_VFS},
	};
	auto_close int diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	union {
		struct nlmsghdr first;
		char bytes[8192];
	} reply;

	if (diag < 0 || send(diag, &query, sizeof(query), 0) < 0)
		return -1;
	for (ssize_t size; (size = recv(diag, &reply, sizeof(reply), 0)) > 0;) {
		for (struct nlmsghdr *message = &reply.first; NLMSG_OK(message, size);
		     message = NLMSG_NEXT(message, size)) {
			if (message->nlmsg_type == NLMSG_ERROR)
				return -1;
			if (message->nlmsg_type == NLMSG_DONE)
				return *(const int *)NLMSG_DATA(message) < 0 ? -1 : 0;
			if (describes(message, fd, file))
				return 1;
		}
	}
	return -1;
}

bool unix_sockets_listable(void) {
	return listens_here(-1, &(struct stat){0}) == 0;
}

/* A nested sandbox can mount any socket under an allowed name, so judge the file itself. */
static bool is_listed(const struct plan *plan, const char *path, const struct stat *file) {
	struct stat ours;

	vec_each (pattern, &plan->unix_sockets)
		if (glob_covers(*pattern, path))
			return lstat(path, &ours) == 0 && same_file(&ours, file);
	return false;
}

/* gpg-agent's restricted socket, if path is the main one's name and the plan lists the former. */
static int open_restricted_twin(const struct caller *caller, const char *path,
				const struct plan *plan) {
	if (!text_ends(path, GPG_MAIN_SOCKET))
		return -1;

	auto_arena struct arena arena = {0};
	auto_close int fd = caller_open(caller, AT_FDCWD,
					arena_printf(&arena, "%s" GPG_RESTRICTED_SUFFIX, path), 0);
	struct stat file;
	const char *real = fd >= 0 ? path_of_open_file(&arena, fd) : NULL;

	return real != NULL && fstat(fd, &file) == 0 && is_listed(plan, real, &file) ? take_fd(&fd)
										     : -1;
}

static void report_refusal(const struct caller *caller, const char *path, struct outbox *outbox) {
	struct sandbox_event event = {.kind = SANDBOX_SOCKET_REFUSED};

	text_copy(event.path, sizeof(event.path), path);
	caller_name(caller, event.process);
	outbox_post(outbox, &event);
}

static bool is_read_only(const struct caller *caller, const char *path) {
	auto_close int fd = caller_open(caller, AT_FDCWD, path, 0);

	return on_read_only_mount(fd);
}

/* The main socket may be hidden. Or no agent runs, and gpg cannot start one in a read-only home. */
static int open_absent(const struct caller *caller, const char *path, const struct plan *plan,
		       struct outbox *outbox) {
	auto_arena struct arena arena = {0};
	int twin = open_restricted_twin(caller, path, plan);

	if (twin >= 0)
		return twin;
	if (path[0] == '/' && text_ends(path, GPG_MAIN_SOCKET) &&
	    is_read_only(caller, path_parent(&arena, path)))
		report_refusal(caller, path, outbox);
	errno = ENOENT;
	return -1;
}

int unix_socket_open(const struct caller *caller, const char *path, const struct plan *plan,
		     struct outbox *outbox) {
	auto_arena struct arena arena = {0};
	auto_close int fd = caller_open(caller, AT_FDCWD, path, 0);
	struct stat file;
	struct statvfs mount;

	if (fd < 0 && errno == ENOENT)
		return open_absent(caller, path, plan, outbox);
	if (fd < 0 || fstat(fd, &file) != 0 || fstatvfs(fd, &mount) != 0)
		return -1;
	if (plan->switches.all_unix_sockets || !S_ISSOCK(file.st_mode))
		return take_fd(&fd);

	/* A command can only have bound a socket where it may write. */
	bool writable = !(mount.f_flag & ST_RDONLY);
	const char *real = path_of_open_file(&arena, fd);
	if ((real != NULL && is_listed(plan, real, &file)) ||
	    (writable && listens_here(fd, &file) > 0))
		return take_fd(&fd);

	int twin = open_restricted_twin(caller, path, plan);
	if (twin >= 0)
		return twin;
	report_refusal(caller, real != NULL ? real : path, outbox);
	/* There it may be the command's own, left by a daemon that has ended. */
	errno = writable ? ECONNREFUSED : EPERM;
	return -1;
}

/*
 * filtergen.c: the rules of the system call filters. Runs at build time and prints each one
 * as C, so that no start has to load libseccomp or wait for its compiler.
 *
 * TARGET is the architecture that Cordon is built for, which need not be this program's. The
 * constants in the rules are the same on both that Cordon supports.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "platform/linux/filecalls.h"
#include "platform/linux/filter.h"

#if TARGET == SCMP_ARCH_X86_64 && !defined(SYS_open)
#error "Build for x86-64 on x86-64: filecalls.h lists only the calls that this machine has"
#endif

#define REFUSE SCMP_ACT_ERRNO(EPERM)

static void check(int result, const char *what) {
	if (result < 0) {
		fprintf(stderr, "filtergen: libseccomp refused %s (%d)\n", what, result);
		exit(EXIT_FAILURE);
	}
}

static scmp_filter_ctx begin(uint32_t architecture, uint32_t by_default,
			     uint32_t on_other_architectures) {
	scmp_filter_ctx filter = seccomp_init(by_default);

	if (architecture != seccomp_arch_native()) {
		check(seccomp_arch_add(filter, architecture), "an architecture");
		check(seccomp_arch_remove(filter, SCMP_ARCH_NATIVE), "an architecture");
	}
	check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, on_other_architectures),
	      "an action");
	return filter;
}

static void rule(scmp_filter_ctx filter, uint32_t action, const char *call, unsigned count,
		 const struct scmp_arg_cmp *tests) {
	check(seccomp_rule_add_array(filter, action, seccomp_syscall_resolve_name(call), count,
				     tests),
	      call);
}

/* calls has spaces between the names. */
static void rule_for_all(scmp_filter_ctx filter, uint32_t action, const char *calls) {
	char call[32];

	for (int length; sscanf(calls, "%31s%n", call, &length) == 1; calls += length)
		rule(filter, action, call, 0, NULL);
}

static void refuse_all(scmp_filter_ctx filter, const char *calls) {
	rule_for_all(filter, REFUSE, calls);
}

/* The kernel ignores the upper half of an int argument, so the filter must too. */
static struct scmp_arg_cmp int_is(unsigned argument, uint32_t value) {
	return SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value);
}

static void refuse_namespaces(scmp_filter_ctx filter) {
	static const uint64_t flags[] = {CLONE_NEWUSER, CLONE_NEWNS};

	refuse_all(filter, "setns mount umount umount2 pivot_root open_tree move_mount fsopen "
			   "fsmount fspick mount_setattr");
	for (size_t i = 0; i < COUNT(flags); i++) {
		struct scmp_arg_cmp test = SCMP_A0(SCMP_CMP_MASKED_EQ, flags[i], flags[i]);

		rule(filter, REFUSE, "clone", 1, &test);
		rule(filter, REFUSE, "unshare", 1, &test);
	}
	/* Its flags are out of a filter's sight. The C library falls back to clone(). */
	rule(filter, SCMP_ACT_ERRNO(ENOSYS), "clone3", 0, NULL);
}

static void limit_sockets(scmp_filter_ctx filter, const char *call, unsigned options,
			  uint32_t on_datagrams) {
	static const uint64_t datagram_types[] = {SOCK_DGRAM, SOCK_RAW};

	rule(filter, REFUSE, call, 1, &SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
	for (uint64_t family = AF_INET + 1; family < AF_NETLINK; family++)
		if (family != AF_INET6)
			rule(filter, REFUSE, call, 1, &SCMP_A0(SCMP_CMP_EQ, family));
	if (options & FILTER_ALL_UNIX_SOCKETS)
		return;
	/* A datagram names its peer in sendto(), which the broker never sees. */
	for (size_t i = 0; i < COUNT(datagram_types); i++)
		rule(filter, datagram_types[i] == SOCK_DGRAM ? on_datagrams : REFUSE, call, 2,
		     (struct scmp_arg_cmp[]){SCMP_A0(SCMP_CMP_EQ, AF_UNIX),
					     SCMP_A1(SCMP_CMP_MASKED_EQ, 0xf, datagram_types[i])});
}

/* It would connect an inherited socket unseen. The error is that of a kernel which has it off. */
static void refuse_fast_open(scmp_filter_ctx filter, const char *call, unsigned flags) {
	rule(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), call, 1,
	     &SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, MSG_FASTOPEN));
}

static scmp_filter_ctx build(uint32_t architecture, unsigned options) {
	scmp_filter_ctx filter = begin(architecture, SCMP_ACT_ALLOW, SCMP_ACT_ERRNO(ENOSYS));
	bool native = architecture == TARGET;

	/* io_uring makes calls that no filter sees; socketcall keeps its arguments in memory. */
	refuse_all(filter, "io_uring_setup io_uring_enter io_uring_register socketcall add_key "
			   "keyctl request_key open_by_handle_at syslog");
	rule(filter, REFUSE, "ioctl", 1, (struct scmp_arg_cmp[]){int_is(1, TIOCSTI)});
	rule(filter, REFUSE, "ioctl", 1, (struct scmp_arg_cmp[]){int_is(1, TIOCLINUX)});
	/*
	 * Init has the command's user id, and without descriptors it could not guard any path. A
	 * staged run's has a thread too, whose number we cannot know.
	 */
	rule(filter, REFUSE, "prlimit64", 2,
	     (struct scmp_arg_cmp[]){options & FILTER_STAGED ? SCMP_A0(SCMP_CMP_NE, 0)
							     : int_is(0, 1),
				     SCMP_A2(SCMP_CMP_NE, 0)});
	refuse_fast_open(filter, "sendto", 3);
	refuse_fast_open(filter, "sendmsg", 2);
	refuse_fast_open(filter, "sendmmsg", 3);
	if (!(options & FILTER_NESTED_NAMESPACES))
		refuse_namespaces(filter);

	if (!(options & (FILTER_BROKER | FILTER_ALL_UNIX_SOCKETS)))
		rule(filter, REFUSE, "socket", 1, &SCMP_A0(SCMP_CMP_EQ, AF_UNIX));
	limit_sockets(filter, "socket", options, REFUSE);
	limit_sockets(filter, "socketpair", options,
		      native && (options & FILTER_BROKER) ? SCMP_ACT_NOTIFY : REFUSE);
	if (options & FILTER_BROKER) {
		rule(filter, SCMP_ACT_NOTIFY, "connect", 0, NULL);
		rule(filter, SCMP_ACT_NOTIFY, "listen", 0, NULL);
	}
	for (size_t i = 0; native && i < COUNT(file_calls); i++)
		if (((options & FILTER_TRACE) && file_calls[i].number < NEWEST_CALLS) ||
		    ((options & FILTER_STAGED) && file_call_renames(&file_calls[i])))
			rule(filter, SCMP_ACT_NOTIFY, file_calls[i].name, 0, NULL);
	return filter;
}

static void allow_all(scmp_filter_ctx filter, const char *calls) {
	rule_for_all(filter, SCMP_ACT_ALLOW, calls);
}

/* values ends with 0. */
static void allow_with(scmp_filter_ctx filter, const char *call, unsigned argument,
		       const uint32_t *values) {
	for (; *values != 0; values++)
		rule(filter, SCMP_ACT_ALLOW, call, 1,
		     (struct scmp_arg_cmp[]){int_is(argument, *values)});
}

static void allow_without(scmp_filter_ctx filter, const char *call, unsigned argument,
			  uint32_t flag) {
	rule(filter, SCMP_ACT_ALLOW, call, 1, &SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, flag, 0));
}

/*
 * Memory that is not executable, clocks, and descriptors that are open already. Any other call
 * fails instead of killing: libraries probe for calls and files, and each release for new ones.
 */
static scmp_filter_ctx begin_allow_list(void) {
	scmp_filter_ctx filter = begin(TARGET, REFUSE, SCMP_ACT_KILL_PROCESS);

	allow_all(filter,
		  "brk munmap mremap madvise futex clock_gettime clock_getres gettimeofday getpid "
		  "gettid rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group "
		  "read write pread64 lseek close poll ppoll recvfrom recvmsg");
	allow_without(filter, "mmap", 2, PROT_EXEC);
	allow_without(filter, "mprotect", 2, PROT_EXEC);
	return filter;
}

/* Once the command runs, init starts no program or process. It can name only the sandbox's. */
static scmp_filter_ctx build_for_init(void) {
	scmp_filter_ctx filter = begin_allow_list();

	/* Reaping, and job control. */
	allow_all(filter, "wait4 waitid kill getpgid getpgrp");
	allow_with(filter, "ioctl", 1, (uint32_t[]){TIOCGPGRP, TIOCSPGRP, 0});
	/* The broker. */
	allow_all(filter, "pidfd_open pidfd_getfd process_vm_readv process_vm_writev tgkill socket "
			  "socketpair connect getsockopt sendto sendmsg fcntl setitimer");
	allow_with(filter, "ioctl", 1,
		   (uint32_t[]){SECCOMP_IOCTL_NOTIF_RECV, SECCOMP_IOCTL_NOTIF_SEND,
				SECCOMP_IOCTL_NOTIF_ID_VALID, SECCOMP_IOCTL_NOTIF_ADDFD, 0});
	/* Keeping track of the command's listeners. */
	allow_all(filter, "listen getsockname bind epoll_create1 epoll_ctl epoll_wait epoll_pwait");
	allow_with(filter, "setsockopt", 2, (uint32_t[]){SO_ATTACH_FILTER, 0});
	/* Looking at paths. */
	allow_all(filter, "open openat openat2 stat lstat fstat newfstatat statx fstatfs readlink "
			  "readlinkat faccessat faccessat2 getdents64 geteuid");
	/* Keeping a layer's changes. */
	allow_all(filter, "fgetxattr fsetxattr chmod fchmodat getrandom");
	/* The copier. */
	allow_all(filter, "sendfile getegid");
	/* The guard, and the clean-up. */
	allow_all(filter, "capset open_tree mount_setattr move_mount setns mkdirat mknodat "
			  "symlinkat unlinkat renameat renameat2 fchmod ftruncate utimensat flock "
			  "umount2 inotify_init1 inotify_add_watch inotify_rm_watch");
	return filter;
}

/*
 * The worker is handed sockets of the host's network, and must not point one elsewhere: so no
 * connect(), and no Fast Open, which connects from sendto() or after a setsockopt(). It gets no
 * F_SETOWN either, which would let it signal its parent.
 */
static scmp_filter_ctx build_for_proxy(void) {
	static const uint32_t options[][2] = {{SOL_SOCKET, SO_LINGER},
					      {IPPROTO_TCP, TCP_NODELAY},
					      {IPPROTO_TCP, TCP_CORK},
					      {IPPROTO_TCP, TCP_NOTSENT_LOWAT}};
	scmp_filter_ctx filter = begin_allow_list();

	allow_all(filter, "epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 pipe2 splice "
			  "accept4 shutdown getrandom");
	allow_without(filter, "sendto", 3, MSG_FASTOPEN);
	rule(filter, SCMP_ACT_ALLOW, "prlimit64", 2,
	     (struct scmp_arg_cmp[]){int_is(0, 0), SCMP_A2(SCMP_CMP_EQ, 0)});
	allow_with(filter, "ioctl", 1, (uint32_t[]){FIONBIO, 0});
	allow_with(filter, "fcntl", 1,
		   (uint32_t[]){F_GETFL, F_SETFL, F_DUPFD_CLOEXEC, F_SETPIPE_SZ, 0});
	for (size_t i = 0; i < COUNT(options); i++)
		rule(filter, SCMP_ACT_ALLOW, "setsockopt", 2,
		     (struct scmp_arg_cmp[]){int_is(1, options[i][0]), int_is(2, options[i][1])});
	return filter;
}

/* Another program, from its loader on. It has no descriptor that writes but to us. */
static scmp_filter_ctx begin_for_program(void) {
	scmp_filter_ctx filter = begin(TARGET, REFUSE, SCMP_ACT_KILL_PROCESS);

	allow_all(filter, "execve arch_prctl set_tid_address brk mmap mprotect munmap mremap futex "
			  "getrandom clock_gettime getpid getuid geteuid rt_sigaction "
			  "rt_sigprocmask rt_sigreturn sigaltstack exit_group");
	allow_all(filter,
		  "read readv pread64 lseek write writev dup close stat lstat fstat newfstatat "
		  "statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir");
	allow_with(filter, "fcntl", 1, (uint32_t[]){F_GETFD, F_SETFD, F_GETFL, 0});
	return filter;
}

static scmp_filter_ctx build_for_editor(void) {
	scmp_filter_ctx filter = begin_for_program();

	allow_all(filter,
		  "open openat chmod fchmod fchmodat rename renameat renameat2 unlink unlinkat");
	return filter;
}

static scmp_filter_ctx build_for_reader(void) {
	static const uint64_t intent = O_ACCMODE | O_CREAT | O_TRUNC;
	scmp_filter_ctx filter = begin_for_program();

	for (unsigned flags = 1; flags <= 2; flags++) {
		const char *call = flags == 1 ? "open" : "openat";

		rule(filter, SCMP_ACT_ALLOW, call, 1,
		     &SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, intent, O_RDONLY));
		/* Git will not start unless it can open /dev/null so. It gets its input again. */
		rule(filter, SCMP_ACT_ERRNO(0), call, 1,
		     &SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, intent, O_RDWR));
	}
	return filter;
}

static scmp_filter_ctx build_for_command(unsigned options) {
	/* NOLINTNEXTLINE(misc-redundant-expression): TARGET differs among builds */
	uint32_t narrow = TARGET == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM;
	scmp_filter_ctx filter = build(TARGET, options);

	check(seccomp_merge(filter, build(narrow, options)), "the 32-bit rules");
	return filter;
}

static scmp_filter_ctx build_allow_list(unsigned list) {
	if (list == ALLOW_LIST_EDITOR)
		return build_for_editor();
	if (list == ALLOW_LIST_READER)
		return build_for_reader();
	return list == ALLOW_LIST_INIT ? build_for_init() : build_for_proxy();
}

static void print_step(struct sock_filter step) {
	printf("\t{%#x, %u, %u, %#x},\n", step.code, step.jt, step.jf, step.k);
}

/* libseccomp takes no rule on a call that it does not know, so these go before its program. */
static void print_newest_traps(void) {
	for (size_t i = 0; i < COUNT(file_calls); i++) {
		const struct sock_filter steps[] = {
			BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TARGET, 0, 3),
			BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (__u32)file_calls[i].number, 0, 1),
			BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		};

		for (size_t j = 0; file_calls[i].number >= NEWEST_CALLS && j < COUNT(steps); j++)
			print_step(steps[j]);
	}
}

/*
 * As it installs a filter, the kernel tries every call on it. That takes a third of the time with a
 * search tree, in which libseccomp had faults before 2.5.4.
 */
static void prefer_tree(scmp_filter_ctx filter) {
	const struct scmp_version *version = seccomp_version();

	if (version->major * 10000 + version->minor * 100 + version->micro >= 20504)
		check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2), "a search tree");
}

static void print_steps(scmp_filter_ctx filter) {
	FILE *program = fdopen(memfd_create("filter", 0), "r"); /* /tmp may be read-only */
	struct sock_filter step;

	prefer_tree(filter);
	check(program != NULL ? seccomp_export_bpf(filter, fileno(program)) : -1, "to export");
	rewind(program);
	while (fread(&step, sizeof(step), 1, program) == 1)
		print_step(step);
	fclose(program);
	seccomp_release(filter);
}

static void print_programs(const char *name, unsigned count, scmp_filter_ctx (*make)(unsigned)) {
	for (unsigned i = 0; i < count; i++) {
		printf("static const struct sock_filter %s%u[] = {\n", name, i);
		if (make == build_for_command && (i & FILTER_TRACE))
			print_newest_traps();
		print_steps(make(i));
		puts("};");
	}
	printf("const struct sock_fprog %s[%u] = {\n", name, count);
	for (unsigned i = 0; i < count; i++)
		printf("\t{sizeof(%s%u) / sizeof(struct sock_filter), (void *)%s%u},\n", name, i,
		       name, i);
	puts("};");
}

int main(void) {
	/* Build for what Cordon requires, whatever kernel this machine runs. */
	check(seccomp_api_set(5), "its API level");
	puts("/* Generated by filtergen. */\n#include \"platform/linux/filter.h\"");
	print_programs("filter_programs", FILTER_VARIANTS, build_for_command);
	print_programs("allow_list_programs", ALLOW_LISTS, build_allow_list);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

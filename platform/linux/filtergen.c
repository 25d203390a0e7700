/*
 * filtergen.c: the rules of the system call filter. Runs at build time and prints every variant
 * as C, so that no start has to load libseccomp or wait for its compiler.
 */
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "platform/linux/filecalls.h"
#include "platform/linux/filter.h"

#define REFUSE SCMP_ACT_ERRNO(EPERM)

static void check(int result, const char *what) {
	if (result < 0) {
		fprintf(stderr, "filtergen: libseccomp refused %s (%d)\n", what, result);
		exit(EXIT_FAILURE);
	}
}

static void rule(scmp_filter_ctx filter, uint32_t action, const char *call, unsigned count,
		 const struct scmp_arg_cmp *tests) {
	check(seccomp_rule_add_array(filter, action, seccomp_syscall_resolve_name(call), count,
				     tests),
	      call);
}

static void refuse_all(scmp_filter_ctx filter, const char *const *calls) {
	for (; *calls != NULL; calls++)
		rule(filter, REFUSE, *calls, 0, NULL);
}

/* The kernel ignores the upper half of an int argument, so the filter must too. */
static struct scmp_arg_cmp int_is(unsigned argument, uint32_t value) {
	return SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value);
}

static void refuse_namespaces(scmp_filter_ctx filter) {
	static const uint64_t flags[] = {CLONE_NEWUSER, CLONE_NEWNS};

	refuse_all(filter, (const char *[]){"setns", "mount", "umount", "umount2", "pivot_root",
					    "open_tree", "move_mount", "fsopen", "fsmount",
					    "fspick", "mount_setattr", NULL});
	for (size_t i = 0; i < COUNT(flags); i++) {
		struct scmp_arg_cmp test = SCMP_A0(SCMP_CMP_MASKED_EQ, flags[i], flags[i]);

		rule(filter, REFUSE, "clone", 1, &test);
		rule(filter, REFUSE, "unshare", 1, &test);
	}
	/* Its flags are out of a filter's sight. The C library falls back to clone(). */
	rule(filter, SCMP_ACT_ERRNO(ENOSYS), "clone3", 0, NULL);
}

static void limit_sockets(scmp_filter_ctx filter, const char *call, unsigned options) {
	static const uint64_t datagram_types[] = {SOCK_DGRAM, SOCK_RAW};

	rule(filter, REFUSE, call, 1, &SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
	for (uint64_t family = AF_INET + 1; family < AF_NETLINK; family++)
		if (family != AF_INET6)
			rule(filter, REFUSE, call, 1, &SCMP_A0(SCMP_CMP_EQ, family));
	if (options & FILTER_ALL_UNIX_SOCKETS)
		return;
	/* A datagram names its peer in sendto(), which the broker never sees. */
	for (size_t i = 0; i < COUNT(datagram_types); i++)
		rule(filter, REFUSE, call, 2,
		     (struct scmp_arg_cmp[]){SCMP_A0(SCMP_CMP_EQ, AF_UNIX),
					     SCMP_A1(SCMP_CMP_MASKED_EQ, 0xf, datagram_types[i])});
}

static scmp_filter_ctx build(uint32_t architecture, unsigned options) {
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	bool native = architecture == seccomp_arch_native();

	if (!native) {
		check(seccomp_arch_add(filter, architecture), "an architecture");
		check(seccomp_arch_remove(filter, SCMP_ARCH_NATIVE), "an architecture");
	}
	check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)),
	      "an action");

	/* io_uring makes calls that no filter sees; socketcall keeps its arguments in memory. */
	refuse_all(filter, (const char *[]){"io_uring_setup", "io_uring_enter", "io_uring_register",
					    "socketcall", "add_key", "keyctl", "request_key",
					    "open_by_handle_at", "syslog", NULL});
	rule(filter, REFUSE, "ioctl", 1, (struct scmp_arg_cmp[]){int_is(1, TIOCSTI)});
	rule(filter, REFUSE, "ioctl", 1, (struct scmp_arg_cmp[]){int_is(1, TIOCLINUX)});
	/* Init has the command's user id, and without descriptors it could not guard any path. */
	rule(filter, REFUSE, "prlimit64", 2,
	     (struct scmp_arg_cmp[]){int_is(0, 1), SCMP_A2(SCMP_CMP_NE, 0)});
	if (!(options & FILTER_NESTED_NAMESPACES))
		refuse_namespaces(filter);

	if (!(options & (FILTER_BROKER | FILTER_ALL_UNIX_SOCKETS)))
		rule(filter, REFUSE, "socket", 1, &SCMP_A0(SCMP_CMP_EQ, AF_UNIX));
	limit_sockets(filter, "socket", options);
	limit_sockets(filter, "socketpair", options);
	if (options & FILTER_BROKER)
		rule(filter, SCMP_ACT_NOTIFY, "connect", 0, NULL);
	for (size_t i = 0; native && (options & FILTER_TRACE) && i < COUNT(file_calls); i++)
		rule(filter, SCMP_ACT_NOTIFY, file_calls[i].name, 0, NULL);
	return filter;
}

static void print_variant(unsigned options) {
	uint32_t native = seccomp_arch_native();
	scmp_filter_ctx filter = build(native, options);
	FILE *program = fdopen(memfd_create("filter", 0), "r"); /* /tmp may be read-only */
	struct sock_filter step;

	if (native == SCMP_ARCH_X86_64 || native == SCMP_ARCH_AARCH64) {
		uint32_t narrow = native == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM;

		check(seccomp_merge(filter, build(narrow, options)), "the 32-bit rules");
	}
	check(program != NULL ? seccomp_export_bpf(filter, fileno(program)) : -1, "to export");
	rewind(program);
	printf("static const struct sock_filter variant%u[] = {\n", options);
	while (fread(&step, sizeof(step), 1, program) == 1)
		printf("\t{%#x, %u, %u, %#x},\n", step.code, step.jt, step.jf, step.k);
	puts("};");
	fclose(program);
	seccomp_release(filter);
}

int main(void) {
	/* Build for what Cordon requires, whatever kernel this machine runs. */
	check(seccomp_api_set(5), "its API level");
	puts("/* Generated by filtergen. */\n#include \"platform/linux/filter.h\"");
	for (unsigned i = 0; i < FILTER_VARIANTS; i++)
		print_variant(i);
	puts("const struct sock_fprog filter_programs[FILTER_VARIANTS] = {");
	for (unsigned i = 0; i < FILTER_VARIANTS; i++)
		printf("\t{sizeof(variant%u) / sizeof(*variant%u), (void *)variant%u},\n", i, i, i);
	puts("};");
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

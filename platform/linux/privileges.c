/* privileges.c: giving up the capabilities that come with a new user namespace. */
#include "platform/linux/privileges.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	BROKER = 1 << CAP_SYS_PTRACE | 1 << CAP_KILL,
	MOUNT = BROKER | 1 << CAP_SYS_ADMIN | 1 << CAP_SYS_CHROOT | 1 << CAP_NET_BIND_SERVICE,
	TIDY = MOUNT | 1 << CAP_DAC_OVERRIDE,
};

bool privileges_seal(void) {
	for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;)
		capability++;
	return errno == EINVAL &&
	       prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED, 0, 0, 0) == 0 &&
	       prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

bool privileges_set(enum privilege_level level) {
	static const __u32 effective[] = {
		[PRIVILEGES_BROKER] = BROKER, [PRIVILEGES_MOUNT] = MOUNT, [PRIVILEGES_TIDY] = TIDY};
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
		{.effective = effective[level], .permitted = level == PRIVILEGES_NONE ? 0 : TIDY}};

	return syscall(SYS_capset, &header, sets) == 0;
}

bool privileges_may_map_root(void) {
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	return syscall(SYS_capget, &header, sets) != 0 || (sets[0].effective & 1U << CAP_SETFCAP);
}

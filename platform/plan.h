/* plan.h: a finished description of one sandbox. It holds no policy and no secret. */
#pragma once

#include "platform/base/arena.h"

/* Above the range that the kernel hands out, so that no command wants them. */
enum { PORT_HTTP_PROXY = 61080, PORT_SOCKS_PROXY = 61081, PORT_BROKERED = 61082 };
enum { MAX_HOST_PORTS = 128 };

enum mount_kind {
	MOUNT_READONLY,	 /* the host's tree */
	MOUNT_WRITABLE,	 /* the host's tree */
	MOUNT_HIDDEN,	 /* an empty directory or an unreadable file */
	MOUNT_PRIVATE,	 /* an empty, writable, throwaway directory */
	MOUNT_CONTENT,	 /* a read-only file with the given content */
	MOUNT_DEVICES,	 /* the usual nodes of /dev */
	MOUNT_DEVICE,	 /* one more of the host's nodes */
	MOUNT_PROCESSES, /* /proc */
	MOUNT_LINK,	 /* in a hidden directory: a symbolic link with the given text */
	MOUNT_STUB,	 /* in a hidden directory: an empty directory */
};

struct plan_mount {
	enum mount_kind kind;
	const char *path; /* absolute and free of links */
	size_t parent;	  /* index of the nearest mount above */
	const char *content;
	size_t content_size;
	bool hold;    /* while the path is absent, keep it from being created */
	bool guarded; /* cover it again if the host replaces it */
};

/* A directory or link that must keep its name, below the writable mount at index root. */
struct plan_pin {
	size_t root;
	const char *path;
};

/* What can be copied as it is. */
struct plan_switches {
	bool broker;
	bool trace_writes, trace_reads;
	bool all_unix_sockets;
	bool nested_namespaces;
	bool host_processes; /* show the outer /proc, where a fresh one is refused */
	bool foreground;     /* the command starts as its terminal's foreground job */
	struct {
		uint64_t processes, memory_mib, file_size_mib, cpu_seconds; /* 0: none */
	} limits;
	size_t host_port_count;
	uint16_t host_ports[MAX_HOST_PORTS]; /* listen on these inside, besides the proxy's */
};

struct plan {
	struct plan_switches switches;
	strings argv, environment;
	const char *directory;
	VEC(struct plan_mount) mounts; /* "/" first; each before those below it */
	VEC(struct plan_pin) pins;     /* each before its ancestors */
	strings quarantine;	       /* paths to rename if they appear */
	strings unix_sockets;	       /* patterns of host sockets that may be connected to */
};

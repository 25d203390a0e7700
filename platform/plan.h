/* plan.h: a finished description of one sandbox. It holds no policy and no secret. */
#pragma once

#include "platform/base/arena.h"

/* gpg knows only its agent's main socket, which exports keys. A restricted one lies beside it. */
#define GPG_MAIN_SOCKET "/S.gpg-agent"
#define GPG_RESTRICTED_SUFFIX ".extra"

/* Above the range that the kernel hands out, so that no command wants them. */
enum { PORT_HTTP_PROXY = 61080, PORT_SOCKS_PROXY = 61081, PORT_BROKERED = 61082 };
enum { MAX_HOST_PORTS = 128 };

enum access {
	ACCESS_READONLY,  /* the host's tree */
	ACCESS_WRITABLE,  /* the host's tree */
	ACCESS_LAYERED,	  /* the host's tree, with changes kept in another directory */
	ACCESS_STAGED,	  /* the host's tree, with changes held in the plan's stage */
	ACCESS_HIDDEN,	  /* an empty directory or an unreadable file */
	ACCESS_MASKED,	  /* a read-only file with the given content */
	ACCESS_PRIVATE,	  /* an empty, writable, throwaway directory */
	ACCESS_DEVICES,	  /* the usual nodes of /dev */
	ACCESS_DEVICE,	  /* one more of the host's nodes */
	ACCESS_PROCESSES, /* /proc */
};

/* Holds for path and all below it, up to the next rule. */
struct access_rule {
	const char *path; /* absolute and free of links */
	enum access access;
	const char *content;
	size_t content_size;
	const char *layer; /* the directory that keeps the changes; if staged, by absolute path */
	bool absent;	   /* nothing is there now */
	bool hold;	   /* while nothing is there, keep it from being created */
	bool is_file;	   /* what is absent is taken for a file, not a directory */
	bool has_secrets;  /* a read-only directory: its hidden and masked files must never show */
};

struct looks {
	uint32_t mode;	      /* the type and S_IXUSR; 0 for no special looks */
	uint32_t size, mtime; /* a mask keeps its own size */
};

/* What lstat() says of a hidden or masked path, even in a hidden directory. */
struct likeness {
	const char *path;
	struct looks looks;
};

/* What can be copied as it is. */
struct plan_switches {
	bool broker;
	bool trace_writes, trace_reads;
	bool trap_renames; /* so that a staged directory can be renamed */
	bool trap_writes;  /* so that a staged file of another group can be written */
	bool all_unix_sockets;
	bool nested_namespaces;
	bool host_processes; /* show the outer /proc, where a fresh one is refused */
	bool foreground;     /* the command starts as its terminal's foreground job */
	uint64_t deadline;   /* by now_ms(), or 0: when init kills every process, unasked */
	struct {
		uint64_t processes, memory_mib, file_size_mib, cpu_seconds; /* 0: none */
	} limits;
	size_t host_port_count;
	uint16_t host_ports[MAX_HOST_PORTS]; /* without a broker: listen on these inside too */
};

/* A path in quarantine may appear after all, with just the bytes that a hidden file holds. */
struct receipt {
	const char *path;
	const char *file; /* init creates it, and holds a shared lock on it */
	int fd;		  /* init's */
};
enum { RECEIPT_IDLE = 0600, RECEIPT_SAVING = 0700 }; /* the file's mode */

/* A staged path that shows another file's content and time, until the command changes it. */
struct substitute {
	const char *path, *file;
};

struct plan_stage {
	const char
		*work; /* a directory for the sandbox, which locks it; NULL if nothing is staged */
	const char *directory; /* the one that must not be left read-only */
	strings foreign; /* directories of another user or group that a command may write in */
	VEC(struct substitute) substitutes;
};

/* A directory beside the file holds its stand-in, so that a copy of the whole tree works too. */
#define STAND_IN_DIRECTORY "cordon-config"

/* In place of a read-only file, the command finds a link to a copy that it may replace. */
struct stand_in {
	const char *path, *content;
	unsigned slot; /* from 1; the same for the files of one directory */
};

struct plan {
	struct plan_switches switches;
	strings argv, environment;
	const char *directory;
	VEC(struct access_rule) rules; /* "/" first; each before those below it */
	/*
	 * Hidden and read-only paths as written, where absent or linked: restrict what they lead
	 * to.
	 */
	VEC(struct access_rule) followed;
	strings pinned;		  /* links and files that must keep their names */
	strings kept_links;	  /* links to show even inside a hidden directory */
	strings quarantine;	  /* paths to rename if they appear */
	strings quarantine_later; /* the same, once the host has removed what is there now */
	strings blanks; /* where an empty file takes the place of none, while commands run */
	VEC(struct stand_in) stand_ins;
	VEC(struct receipt) receipts;
	VEC(struct likeness) likenesses;
	struct plan_stage stage;
	strings unix_sockets; /* patterns of host sockets that may be connected to */
};

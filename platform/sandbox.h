/* sandbox.h: one sandbox, as the process outside sees it. */
#pragma once

#include <limits.h>

#include "platform/base/error.h"
#include "platform/brokered.h"
#include "platform/plan.h"

struct sandbox;

/* Descriptors from inside the sandbox. The caller owns them; -1 where there is none. */
struct sandbox_handles {
	int http, socks, brokered, dns;
	int host_ports[MAX_HOST_PORTS];
	int stand_ins; /* a directory that has each of the plan's as SLOT/NAME */
	int terminal;  /* the master side of the command's pty */
};

enum sandbox_event_kind {
	SANDBOX_EXITED,		/* number: wait status. Everything is reaped and cleaned up */
	SANDBOX_STOPPED,	/* number: the signal */
	SANDBOX_CANNOT_EXECUTE, /* number: errno */
	SANDBOX_COVERED_AGAIN,	/* path, once for each */
	SANDBOX_RENAMED,	/* path: the new name of something hidden, which is covered now */
	SANDBOX_NO_LAYER,	/* path: it is read-only instead; number: errno */
	SANDBOX_QUARANTINED,	/* path; number: which spare name it got */
	SANDBOX_NOT_STAGED,	/* path: it is read-only instead */
	SANDBOX_SOCKET_REFUSED, /* path, process */
	SANDBOX_FILE_CALL,	/* path, process, call; number: enum file_intent */
	SANDBOX_SOCKETS,	/* sockets, as sandbox_request_sockets() asked */
	SANDBOX_PORT,		/* number: enum port_news; port, process, ticket */
	SANDBOX_FAULT,		/* path: what went wrong, after which the command is killed */
	SANDBOX_LEFT_RUNNING,	/* number: processes that outlived the command; path: some names */
	SANDBOX_LOST,		/* init died, and the command with it */
};

enum { MAX_LISTENERS = 1024 }; /* of one command's, that the broker keeps track of */

/* Of a TCP port of the sandbox's loopback. Only the broker has any. */
enum port_news {
	/* The command waits for sandbox_answer_port(), but not for long. */
	PORT_OPENED, /* it has begun to listen there */
	PORT_WANTED, /* it connects there, and does not listen there */

	PORT_USED, /* it has connected to its own listener */
	PORT_CLOSED,
	PORT_OVERFLOW, /* some listeners go unreported */
};

enum file_intent {
	FILE_READ,
	FILE_WRITE,
	FILE_WRITE_OR_CREATE,
	FILE_CREATE,
	FILE_CREATE_DIRECTORY,
	FILE_REMOVE,
	FILE_RENAME_ONTO,
};

struct sandbox_event {
	enum sandbox_event_kind kind;
	int number;
	uint16_t port;
	uint32_t ticket;
	int sockets[2]; /* unconnected TCP: IPv4, IPv6 */
	char process[PROCESS_NAME_SIZE], call[16];
	char path[PATH_MAX];
};

/* Call first in main(): init must know where the command line and environment lie. */
void sandbox_note_arguments(char **argv);

/*
 * Starts init, which prepares the namespaces while the caller works out the plan. Init is a copy
 * of the caller, so call this before reading any secret or starting any thread. The command will
 * inherit 0-2 and keep_fds. A failure shows in sandbox_available().
 */
struct sandbox *sandbox_create(const int *keep_fds, size_t keep_count);

/* Whether this machine can build a sandbox at all. */
bool sandbox_available(struct sandbox *sandbox, bool host_processes, struct error *err);

/* Builds the sandbox and starts the command. Borrows plan until sandbox_destroy(). */
bool sandbox_start(struct sandbox *sandbox, const struct plan *plan,
		   struct sandbox_handles *handles, struct error *err);

/* Readable when there is an event. */
int sandbox_event_fd(const struct sandbox *sandbox);
/* Returns false when none is waiting. */
bool sandbox_next_event(struct sandbox *sandbox, struct sandbox_event *event);

/* SIGKILL reaches every process; requests to end or stop, the command's group. */
void sandbox_signal(struct sandbox *sandbox, int signal);
/* Continues a stopped command, as its terminal's foreground or background job. */
void sandbox_resume(struct sandbox *sandbox, bool foreground);
/* Lets a waiting connect() return; code is 0 or an errno value. */
void sandbox_finish_connect(struct sandbox *sandbox, uint32_t ticket, int code);
/*
 * For PORT_WANTED, a host sends the connection to the proxy, as one to that address; the
 * unspecified one stands for "localhost". With NULL the call goes on as it would have.
 */
void sandbox_answer_port(struct sandbox *sandbox, uint32_t ticket, const struct in6_addr *host);
void sandbox_request_sockets(struct sandbox *sandbox);

/* Kills what still runs. */
void sandbox_destroy(struct sandbox *sandbox);

/* The name that quarantine gives path; attempt counts from 0. */
char *quarantine_name(struct arena *arena, const char *path, int attempt);
/* Whether path is what some sandbox holds in place of an absent path. */
bool is_placeholder(const char *path);
bool could_be_placeholder(mode_t mode);
/* Removes the placeholder at path, if there is one and no sandbox holds it. */
void placeholder_sweep(const char *path);

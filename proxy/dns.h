/* dns.h: the sandbox's name server. It answers with stand-in addresses, and asks nobody. */
#pragma once

#include "platform/base/buffer.h"
#include "platform/net/host.h"

enum { MAX_NAMES = 4096 }; /* past this, the oldest stand-in is forgotten */

/* Starts as NULL; free() it. */
struct names;

/* With report, a refusal should be made known: true once for each lookup a program makes. */
typedef bool name_judge(void *context, const struct host *host, bool report);

/* Returns false if the message deserves no reply. */
bool dns_answer(struct names **names, const unsigned char *query, size_t size, name_judge *judge,
		void *context, struct buffer *reply);

/* The name that address stands for, or the address itself. False for a forgotten stand-in. */
bool names_find(const struct names *names, const struct in6_addr *address, struct host *host);
